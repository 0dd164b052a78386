-- +goose Up

-- Whether applying its plan, as the catalog has it now, would change a runtime.
ALTER TABLE instances ADD COLUMN behind_plan boolean NOT NULL DEFAULT FALSE;
CREATE INDEX instances_behind_plan ON instances (runtime_id) WHERE behind_plan;
