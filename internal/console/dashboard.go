package console

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"

	"github.com/trellis-broker/trellis/internal/fleet"
	"github.com/trellis-broker/trellis/internal/lifecycle"
)

var dashboardPage = newPage[dashboardView]("dashboard")

// dashboards serves what anyone who has an instance's link may see.
type dashboards struct {
	fleet  *fleet.Service
	logger *slog.Logger
}

// Dashboards returns the routes under lifecycle.DashboardPath: an instance's page, its assets, and the kubeconfig.
func Dashboards(service *fleet.Service, logger *slog.Logger) http.Handler {
	d := dashboards{service, logger}
	instances := http.NewServeMux()
	instances.HandleFunc("GET "+lifecycle.DashboardPath+"{token}", d.page)
	instances.HandleFunc("GET "+lifecycle.DashboardPath+"{token}/kubeconfig", d.kubeconfig)
	// One ServeMux cannot have both assets/{name} and {token}/kubeconfig, since neither is the more specific.
	mux := http.NewServeMux()
	mux.HandleFunc("GET "+lifecycle.DashboardPath+"assets/{name}", serveAsset)
	mux.Handle("/", instances)
	return withHeaders(mux, "'none'", "no-referrer")
}

func (d dashboards) page(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), requestTimeout)
	defer cancel()
	f := layout{Public: true, Simulated: d.fleet.Simulated()}
	progress, err := d.fleet.Progress(ctx, r.PathValue("token"))
	if err == nil {
		live := f.live(section{}, 3)
		live.Title = cmp.Or(progress.Name, progress.InstanceID)
		work, _ := d.fleet.PauseStatus(ctx) // the page is right without it, only less precise
		err = dashboardPage.write(w, http.StatusOK, live, dashboardView{progress, work.Paused})
	}
	if err != nil {
		toPageError(d.logger, r, err).write(w, f)
	}
}

// kubeconfig answers a refusal in plain text, since its caller is usually curl.
func (d dashboards) kubeconfig(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), requestTimeout)
	defer cancel()
	kubeconfig, err := d.fleet.SignInKubeconfig(ctx, r.PathValue("token"))
	if err != nil {
		problem := toPageError(d.logger, r, err)
		http.Error(w, problem.Message, problem.Status)
		return
	}
	w.Header().Set("Content-Type", "application/yaml")
	w.Header().Set("Content-Disposition", `attachment; filename="kubeconfig.yaml"`)
	_, _ = w.Write(kubeconfig) // it fails only if the caller has left
}
