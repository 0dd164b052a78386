-- +goose Up

-- A runtime's typed status. Both are NULL in a row that an earlier release has written; the broker
-- then derives them from notes and trouble when it reads the row, and stores them with its next write.
ALTER TABLE instances ADD COLUMN conditions text;
ALTER TABLE instances ADD COLUMN last_error text;

-- The reason code of a rollout and of a target, with a copy of the message that it was stored for. An earlier
-- release rewrites only the message, so the broker ignores a code whose copy differs from it.
ALTER TABLE rollouts ADD COLUMN reason_code text NOT NULL DEFAULT '';
ALTER TABLE rollouts ADD COLUMN reason_code_message text NOT NULL DEFAULT '';
ALTER TABLE targets ADD COLUMN reason_code text NOT NULL DEFAULT '';
ALTER TABLE targets ADD COLUMN reason_code_message text NOT NULL DEFAULT '';
