-- +goose Up

-- The pooled account that a runtime has claimed, or the pool that it waits for.
ALTER TABLE instances ADD COLUMN account text NOT NULL DEFAULT '';
ALTER TABLE instances ADD COLUMN account_dedicated boolean NOT NULL DEFAULT FALSE;
ALTER TABLE instances ADD COLUMN awaits_pool text NOT NULL DEFAULT '';
CREATE INDEX instances_by_account ON instances (account) WHERE account <> '';
CREATE INDEX instances_awaiting ON instances (awaits_pool) WHERE awaits_pool <> '';

-- Where a running update takes the runtime, which counts against that quota already.
ALTER TABLE instances ADD COLUMN next_tenant text NOT NULL DEFAULT '';
ALTER TABLE instances ADD COLUMN next_plan_id text NOT NULL DEFAULT '';
CREATE INDEX instances_arriving ON instances (next_tenant) WHERE next_plan_id <> '';

ALTER TABLE instances ADD COLUMN suspended boolean NOT NULL DEFAULT FALSE;
ALTER TABLE instances ADD COLUMN trial boolean NOT NULL DEFAULT FALSE;
ALTER TABLE instances ADD COLUMN expired boolean NOT NULL DEFAULT FALSE;
ALTER TABLE instances ADD COLUMN expires_at datetime;
ALTER TABLE instances ADD COLUMN deletes_at datetime;
CREATE INDEX instances_on_trial ON instances (runtime_id) WHERE trial;

-- A dedicated account that is not free. The key is what keeps it to one tenant.
CREATE TABLE accounts (
    name   text NOT NULL PRIMARY KEY,
    tenant text NOT NULL,
    dirty  boolean NOT NULL,
    since  datetime NOT NULL
);

-- An operator's quota for a tenant and a plan, or a block on a tenant or a plan, where the other is ''.
CREATE TABLE limits (
    tenant  text NOT NULL,
    plan_id text NOT NULL,
    quota   integer,
    reason  text NOT NULL,
    set_by  text NOT NULL,
    set_at  datetime NOT NULL,
    PRIMARY KEY (tenant, plan_id),
    CHECK ((quota IS NULL) = (tenant = '' OR plan_id = ''))
);

-- The last admission under each quota. Admissions queue on the row, and cannot commit beyond the quota.
CREATE TABLE admissions (
    tenant  text NOT NULL,
    plan_id text NOT NULL,
    quota   integer NOT NULL,
    used    integer NOT NULL,
    PRIMARY KEY (tenant, plan_id),
    CHECK (used <= quota)
);

-- The automatic deletions of the last hour, and one row that says whether too many have stopped them.
CREATE TABLE automatic_deletions (
    at datetime NOT NULL
);
CREATE TABLE brake (
    stopped_at datetime
);
INSERT INTO brake VALUES (NULL);

CREATE TABLE rollouts (
    id          text NOT NULL PRIMARY KEY,
    state       text NOT NULL,
    reason      text NOT NULL,
    plan        text NOT NULL,
    accepted    integer NOT NULL,
    created_by  text NOT NULL,
    created_at  datetime NOT NULL,
    finished_at datetime
);

-- One row for each runtime of a rollout.
CREATE TABLE targets (
    rollout_id   text NOT NULL REFERENCES rollouts ON DELETE CASCADE,
    runtime_id   text NOT NULL REFERENCES instances,
    instance_id  text NOT NULL,
    shoot_name   text NOT NULL,
    place        integer NOT NULL,
    wave         integer NOT NULL,
    state        text NOT NULL,
    upgrade      text NOT NULL,
    operation_id text NOT NULL,
    detail       text NOT NULL,
    PRIMARY KEY (rollout_id, runtime_id)
);
CREATE INDEX targets_in_order ON targets (rollout_id, state, wave, place);
