-- +goose Up

-- One row a runtime. A deleted one stays as a tombstone, so that whatever appears late for it can
-- be recognised and removed.
CREATE TABLE instances (
    runtime_id            text NOT NULL PRIMARY KEY,
    instance_id           text NOT NULL,
    shoot_name            text NOT NULL UNIQUE,
    state                 text NOT NULL,
    provisioned           boolean NOT NULL,
    replaced              boolean NOT NULL,
    service_id            text NOT NULL,
    plan_id               text NOT NULL,
    plan_name             text NOT NULL,
    maintenance_version   text NOT NULL,
    parameters            text,
    context               text NOT NULL,
    tenant_account        text NOT NULL,
    tenant_subaccount     text NOT NULL,
    spec                  text NOT NULL,
    notes                 text NOT NULL,
    latest_operation_id   text NOT NULL,
    platform_operation_id text NOT NULL,
    bindings_due_at       datetime,
    created_at            datetime NOT NULL,
    deleted_at            datetime,
    CHECK (NOT replaced OR deleted_at IS NOT NULL)
);
CREATE UNIQUE INDEX instances_one_per_id ON instances (instance_id) WHERE NOT replaced;

CREATE TABLE operations (
    id           text NOT NULL PRIMARY KEY,
    runtime_id   text NOT NULL REFERENCES instances,
    kind         text NOT NULL,
    origin       text NOT NULL,
    requested_by text NOT NULL,
    request_id   text NOT NULL,
    state        text NOT NULL,
    desired      text NOT NULL,
    named        text,
    seed         text NOT NULL,
    steps        text,
    generation   integer NOT NULL,
    error        text NOT NULL,
    created_at   datetime NOT NULL,
    finished_at  datetime,
    CHECK ((state = 'in progress') = (finished_at IS NULL))
);
CREATE UNIQUE INDEX operations_one_unfinished ON operations (runtime_id) WHERE finished_at IS NULL;
CREATE INDEX operations_by_end ON operations (finished_at) WHERE finished_at IS NOT NULL;
CREATE INDEX operations_by_runtime ON operations (runtime_id, id);

-- One row for each ServiceAccount that may exist in a runtime.
CREATE TABLE bindings (
    name        text NOT NULL PRIMARY KEY,
    runtime_id  text NOT NULL REFERENCES instances,
    binding_id  text NOT NULL,
    state       text NOT NULL,
    requests    integer NOT NULL,
    predecessor text NOT NULL,
    parameters  text,
    access      text NOT NULL,
    key_name    text NOT NULL,
    sealed      blob,
    created_at  datetime NOT NULL,
    ends_at     datetime NOT NULL
);
CREATE UNIQUE INDEX bindings_one_per_id ON bindings (runtime_id, binding_id) WHERE state <> 'revoked';
CREATE INDEX bindings_by_end ON bindings (runtime_id, ends_at);

-- Who works on a runtime, and when it next needs a worker. Apart from instances because it is
-- written far more often.
CREATE TABLE leases (
    runtime_id text NOT NULL PRIMARY KEY REFERENCES instances,
    token      text NOT NULL DEFAULT '',
    held_until datetime,
    woken      boolean NOT NULL,
    due_at     datetime
);
CREATE INDEX leases_due ON leases (due_at) WHERE due_at IS NOT NULL;

-- What the database remembers about its surroundings, such as the garden it belongs to.
CREATE TABLE facts (
    name  text NOT NULL PRIMARY KEY,
    value text NOT NULL
);
