-- +goose Up

ALTER TABLE instances ADD COLUMN renewal_asked_at timestamptz;
ALTER TABLE instances ADD COLUMN retries integer NOT NULL DEFAULT 0;
ALTER TABLE instances ADD COLUMN trouble text NOT NULL DEFAULT '';
-- These four repeat parts of spec and notes, to be filtered and counted by.
ALTER TABLE instances ADD COLUMN region text NOT NULL DEFAULT '';
ALTER TABLE instances ADD COLUMN kubernetes_version text NOT NULL DEFAULT '';
ALTER TABLE instances ADD COLUMN kubeconfig_expires_at timestamptz;
ALTER TABLE instances ADD COLUMN owed text NOT NULL DEFAULT '';
UPDATE instances SET trouble = o.error FROM operations o WHERE o.id = latest_operation_id AND o.state = 'failed';

-- Each filter of the list has an index in the list's order, so that a page costs the same in any fleet.
CREATE INDEX instances_by_state ON instances (state, runtime_id);
CREATE INDEX instances_by_tenant ON instances (tenant_account, runtime_id);
CREATE INDEX instances_by_subaccount ON instances (tenant_subaccount, runtime_id);
CREATE INDEX instances_by_plan ON instances (plan_name, runtime_id);
CREATE INDEX instances_by_region ON instances (region, runtime_id);
CREATE INDEX instances_by_version ON instances (kubernetes_version, runtime_id);
CREATE INDEX instances_alive ON instances (runtime_id) WHERE deleted_at IS NULL;
CREATE INDEX instances_replaced ON instances (instance_id) WHERE replaced;
CREATE INDEX instances_troubled ON instances (runtime_id) WHERE trouble <> '' OR owed <> '';

ALTER TABLE operations ADD COLUMN trace text NOT NULL DEFAULT '';
ALTER TABLE operations ADD COLUMN resuming boolean NOT NULL DEFAULT FALSE;
CREATE INDEX operations_unsuccessful ON operations (id) WHERE error <> '';

-- When the runtime was woken, for as long as it waits for a worker.
ALTER TABLE leases ADD COLUMN woken_at timestamptz;

-- Who made each change.
CREATE TABLE events (
    id           text PRIMARY KEY,
    at           timestamptz NOT NULL,
    runtime_id   text NOT NULL,
    instance_id  text NOT NULL,
    origin       text NOT NULL,
    requested_by text NOT NULL,
    request_id   text NOT NULL,
    trace        text NOT NULL,
    action       text NOT NULL,
    detail       text NOT NULL
);
CREATE INDEX events_by_runtime ON events (runtime_id, id);
CREATE INDEX events_by_time ON events (at);

-- One row: whether an operator has paused all work, and the nanoseconds of all earlier pauses.
CREATE TABLE pause (
    since     timestamptz,
    paused_by text NOT NULL,
    reason    text NOT NULL,
    total     bigint NOT NULL
);
INSERT INTO pause VALUES (NULL, '', '', 0);
