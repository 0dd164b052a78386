-- +goose Up

-- One row a runtime. A deleted one stays as a tombstone, so that whatever appears late for it can
-- be recognised and removed.
CREATE TABLE instances (
    runtime_id            text PRIMARY KEY,
    instance_id           text NOT NULL,
    shoot_name            text NOT NULL UNIQUE,
    state                 text NOT NULL,
    provisioned           boolean NOT NULL,
    replaced              boolean NOT NULL,
    service_id            text NOT NULL,
    plan_id               text NOT NULL,
    plan_name             text NOT NULL,
    maintenance_version   text NOT NULL,
    parameters            json,
    context               json NOT NULL,
    tenant_account        text NOT NULL,
    tenant_subaccount     text NOT NULL,
    spec                  json NOT NULL,
    notes                 json NOT NULL,
    latest_operation_id   text NOT NULL,
    platform_operation_id text NOT NULL,
    bindings_due_at       timestamptz,
    created_at            timestamptz NOT NULL,
    deleted_at            timestamptz,
    CHECK (NOT replaced OR deleted_at IS NOT NULL)
);
CREATE UNIQUE INDEX instances_one_per_id ON instances (instance_id) WHERE NOT replaced;

CREATE TABLE operations (
    id           text PRIMARY KEY,
    runtime_id   text NOT NULL REFERENCES instances,
    kind         text NOT NULL,
    origin       text NOT NULL,
    requested_by text NOT NULL,
    request_id   text NOT NULL,
    state        text NOT NULL,
    desired      json NOT NULL,
    named        json,
    seed         text NOT NULL,
    steps        json,
    generation   bigint NOT NULL,
    error        text NOT NULL,
    created_at   timestamptz NOT NULL,
    finished_at  timestamptz,
    CHECK ((state = 'in progress') = (finished_at IS NULL))
);
CREATE UNIQUE INDEX operations_one_unfinished ON operations (runtime_id) WHERE finished_at IS NULL;
CREATE INDEX operations_by_end ON operations (finished_at) WHERE finished_at IS NOT NULL;
CREATE INDEX operations_by_runtime ON operations (runtime_id, id);

-- One row for each ServiceAccount that may exist in a runtime.
CREATE TABLE bindings (
    name        text PRIMARY KEY,
    runtime_id  text NOT NULL REFERENCES instances,
    binding_id  text NOT NULL,
    state       text NOT NULL,
    requests    integer NOT NULL,
    predecessor text NOT NULL,
    parameters  json,
    access      json NOT NULL,
    key_name    text NOT NULL,
    sealed      bytea,
    created_at  timestamptz NOT NULL,
    ends_at     timestamptz NOT NULL
);
CREATE UNIQUE INDEX bindings_one_per_id ON bindings (runtime_id, binding_id) WHERE state <> 'revoked';
CREATE INDEX bindings_by_end ON bindings (runtime_id, ends_at);

-- Who works on a runtime, and when it next needs a worker. Apart from instances because it is
-- written far more often.
CREATE TABLE leases (
    runtime_id text PRIMARY KEY REFERENCES instances,
    token      text NOT NULL DEFAULT '',
    held_until timestamptz,
    woken      boolean NOT NULL,
    due_at     timestamptz
);
CREATE INDEX leases_due ON leases (due_at) WHERE due_at IS NOT NULL;

-- What the database remembers about its surroundings, such as the garden it belongs to.
CREATE TABLE facts (
    name  text PRIMARY KEY,
    value text NOT NULL
);
