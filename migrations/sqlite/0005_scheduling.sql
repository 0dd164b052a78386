-- +goose Up

-- The class of work that an operation is, and that a runtime is or will be queued as. 0 is a request.
ALTER TABLE operations ADD COLUMN class integer NOT NULL DEFAULT 0;
ALTER TABLE leases ADD COLUMN class integer NOT NULL DEFAULT 0;

-- The class that a runtime moves up to when a watch event arrives, or at urgent_at.
ALTER TABLE leases ADD COLUMN urgent_class integer NOT NULL DEFAULT 0;
ALTER TABLE leases ADD COLUMN urgent_at datetime;

-- The timers of idle runtimes are background work (3), which an event makes urgent (2).
UPDATE leases SET class = 3, urgent_class = 2
WHERE due_at IS NOT NULL AND runtime_id NOT IN (SELECT runtime_id FROM operations WHERE finished_at IS NULL);

-- When the runtime next has work that a pause can spare, and whether the current pause does.
ALTER TABLE leases ADD COLUMN essential_at datetime;
UPDATE leases SET essential_at = due_at WHERE due_at IS NOT NULL;
ALTER TABLE pause ADD COLUMN spares_essentials boolean NOT NULL DEFAULT FALSE;

-- When a replica could last write, in Unix nanoseconds. A gap between heartbeats is added to total.
ALTER TABLE pause ADD COLUMN heartbeat bigint NOT NULL DEFAULT 0;
