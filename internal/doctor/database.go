package doctor

import (
	"context"
	"fmt"
	"time"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/storage"
)

func (p Patient) database(ctx context.Context) (storage.Inspection, []Check) {
	const name = "database"
	records, err := p.Database(ctx)
	var check Check
	switch {
	case err != nil:
		check = failed(name, err, "check --database-url, that the server is up, and that it admits this user from this address")
	case records.Version > records.Known:
		check = failed(name, fmt.Errorf("it has schema version %d, and this program knows only up to %d", records.Version, records.Known),
			"run the newer release that migrated it, or restore a backup")
	case records.Version == 0:
		check = Check{name, Warning, "no broker has used it yet", "if that is a surprise, set --database-url as for `trellis serve`"}
	case records.Version < records.Known:
		check = passed(name, "it answers; the broker will migrate it from schema version %d to %d", records.Version, records.Known)
	case records.PausedAt != nil:
		check = Check{name, Warning, "it answers, but all work has been paused since " + records.PausedAt.UTC().Format(time.RFC3339), "run `trellis operations resume`"}
	case records.DeletionStoppedAt != nil:
		check = Check{name, Warning, "it answers, but the automatic deletion of trials has stopped at its limit",
			"check `trellis trials list`, then run `trellis trials resume-deletion`"}
	default:
		check = passed(name, "it answers, with schema version %d", records.Version)
	}
	return records, []Check{check}
}

func (p Patient) belonging(records storage.Inspection, identity string) Check {
	const name = "database's garden"
	here := model.GardenRef{Identity: identity, Project: p.Project, Namespace: p.ProjectNamespace}
	switch {
	case records.Known == 0 || identity == "":
		return skipped(name, "the database and the garden")
	case records.Home == model.GardenRef{}:
		return passed(name, "it will belong to %s", here)
	case records.Home != here:
		return failed(name, fmt.Errorf("the database belongs to %s, but the settings lead to %s", records.Home, here),
			"correct --project and --garden-kubeconfig, or name another --database-url")
	}
	return passed(name, "it belongs to %s", here)
}
