package doctor

import (
	"context"
	"fmt"
	"time"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/storage"
)

func (c Checker) database(ctx context.Context) (storage.Inspection, []Check) {
	const name = "database"
	inspection, err := c.Database(ctx)
	var check Check
	switch {
	case err != nil:
		check = failed(name, err,
			"check --database-url, that the server is up, and that it admits this user from this address")
	case inspection.Version > inspection.Known:
		tooNew := fmt.Errorf("it has schema version %d, and this program knows only up to %d",
			inspection.Version, inspection.Known)
		check = failed(name, tooNew, "run the newer release that migrated it, or restore a backup")
	case inspection.Version == 0:
		check = warning(name, "no broker has used it yet",
			"if that is a surprise, set --database-url as for `trellis serve`")
	case inspection.Version < inspection.Known:
		check = passed(name, "it answers; the broker will migrate it from schema version %d to %d",
			inspection.Version, inspection.Known)
	case inspection.PausedAt != nil:
		since := inspection.PausedAt.UTC().Format(time.RFC3339)
		check = warning(name, "it answers, but all work has been paused since "+since, "run `trellis operations resume`")
	case inspection.DeletionStoppedAt != nil:
		check = warning(name, "it answers, but the automatic deletion of trials has stopped at its limit",
			"check `trellis trials list`, then run `trellis trials resume-deletion`")
	default:
		check = passed(name, "it answers, with schema version %d", inspection.Version)
	}
	return inspection, []Check{check}
}

// databaseGarden checks that the settings lead to the garden and project that the database was first used with.
func (c Checker) databaseGarden(inspection storage.Inspection, identity string) Check {
	const name = "database's garden"
	here := model.GardenRef{Identity: identity, Project: c.Project, Namespace: c.ProjectNamespace}
	switch {
	case inspection.Known == 0 || identity == "":
		return skipped(name, "the database and the garden")
	case inspection.Home == model.GardenRef{}:
		return passed(name, "it will belong to %s", here)
	case inspection.Home != here:
		return failed(name, fmt.Errorf("the database belongs to %s, but the settings lead to %s", inspection.Home, here),
			"correct --project and --garden-kubeconfig, or name another --database-url")
	}
	return passed(name, "it belongs to %s", here)
}
