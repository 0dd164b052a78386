-- +goose Up

-- A runtime's typed status. Both are NULL in a row that an earlier release has written; the broker
-- then derives them from notes and trouble when it reads the row, and stores them with its next write.
ALTER TABLE instances ADD COLUMN conditions text;
ALTER TABLE instances ADD COLUMN last_error text;
