-- +goose Up

-- The platform that an instance, a dedicated account or a limit belongs to.
ALTER TABLE instances ADD COLUMN platform text NOT NULL DEFAULT 'default';
CREATE INDEX instances_by_platform ON instances (platform, runtime_id);
ALTER TABLE accounts ADD COLUMN platform text NOT NULL DEFAULT 'default';

-- A block on a plan holds for every platform if its platform is ''.
CREATE TABLE limits_by_platform (
    tenant   text NOT NULL,
    plan_id  text NOT NULL,
    quota    integer,
    reason   text NOT NULL,
    set_by   text NOT NULL,
    set_at   datetime NOT NULL,
    platform text NOT NULL DEFAULT '',
    PRIMARY KEY (tenant, plan_id, platform),
    CHECK ((quota IS NULL) = (tenant = '' OR plan_id = ''))
);
INSERT INTO limits_by_platform SELECT *, CASE WHEN tenant = '' THEN '' ELSE 'default' END FROM limits;
DROP TABLE limits;
ALTER TABLE limits_by_platform RENAME TO limits;

-- Whether the platform has been told how an operation ended. What an earlier release has ended counts as told.
ALTER TABLE operations ADD COLUMN reported boolean NOT NULL DEFAULT TRUE;
UPDATE operations SET reported = FALSE WHERE finished_at IS NULL;
CREATE INDEX operations_unreported ON operations (finished_at)
    WHERE NOT reported AND origin = 'platform' AND finished_at IS NOT NULL;
