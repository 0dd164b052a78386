package console

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"

	"github.com/trellis-broker/trellis/internal/fleet"
	"github.com/trellis-broker/trellis/internal/lifecycle"
)

var dashboardPage = newPage[fleet.Progress]("dashboard")

// Dashboards returns the routes under lifecycle.DashboardPath: the page of one instance, for
// anyone who has its link, and that page's assets.
func Dashboards(service *fleet.Service, logger *slog.Logger) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET "+lifecycle.DashboardPath+"assets/{name}", serveAsset)
	mux.HandleFunc("GET "+lifecycle.DashboardPath+"{token}", func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), requestTimeout)
		defer cancel()
		f := layout{Public: true, Simulated: service.Simulated()}
		progress, err := service.Progress(ctx, r.PathValue("token"))
		if err == nil {
			live := f.live(section{}, 3)
			live.Title = cmp.Or(progress.Name, progress.InstanceID)
			err = dashboardPage.write(w, http.StatusOK, live, progress)
		}
		if err != nil {
			toPageError(logger, r, err).write(w, f)
		}
	})
	return withHeaders(mux, "'none'", "no-referrer")
}
