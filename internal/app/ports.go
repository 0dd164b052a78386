package app

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"strings"

	"github.com/trellis-broker/trellis/broker"
	"github.com/trellis-broker/trellis/internal/adminapi"
	"github.com/trellis-broker/trellis/internal/auth"
	"github.com/trellis-broker/trellis/internal/console"
	"github.com/trellis-broker/trellis/internal/fleet"
	"github.com/trellis-broker/trellis/internal/lifecycle"
	"github.com/trellis-broker/trellis/internal/rollout"
	"github.com/trellis-broker/trellis/internal/telemetry"
)

// factDashboardKey signs the links to progress pages. It is not encrypted, since those show
// nothing that a reader of the database does not see.
const factDashboardKey = "dashboard-key"

func (a *App) openPorts(ctx context.Context) error {
	desk, err := a.makeDesk(ctx)
	if err != nil {
		return err
	}
	a.desk = desk
	a.meter.Watch(telemetry.Fleet{Census: desk.Census.Count, Garden: a.deps.Garden.Outage, Pools: desk.Pools})
	platforms, err := a.platformCheck(ctx)
	if err != nil {
		return err
	}
	operators, err := a.operators(ctx)
	if err != nil {
		return err
	}
	if a.brokerPort, err = a.listen("--listen", a.config.Listen, a.withDashboards(desk, broker.New(desk.Lifecycle, platforms, a.logger))); err != nil {
		return err
	}
	api := &adminapi.API{Desk: desk, Patient: a.patient(), Operators: operators, Draining: a.draining, Logger: a.logger}
	if a.adminPort, err = a.listen("--admin-listen", a.config.AdminListen, api.Handler(a.console(desk, operators))); err != nil {
		return err
	}
	return a.secure(a.brokerPort)
}

func (a *App) console(desk *fleet.Service, operators *auth.Operators) http.Handler {
	c := a.config
	return console.New(console.Options{
		Desk: desk, Operators: operators, Keys: a.keys, Logger: a.logger,
		URL: c.ConsoleURL, ClientSecret: c.Secrets.AdminOIDCClientSecret, Scopes: c.AdminOIDC.Scopes,
	})
}

// withDashboards puts customers' pages in front of the OSB API. It is no ServeMux, which would
// clean the paths of instance ids.
func (a *App) withDashboards(desk *fleet.Service, osb http.Handler) http.Handler {
	if a.config.PublicURL == "" {
		return osb
	}
	dashboards := a.meter.Measure("dashboard", console.Dashboards(desk, a.logger))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, lifecycle.DashboardPath) {
			dashboards.ServeHTTP(w, r)
			return
		}
		osb.ServeHTTP(w, r)
	})
}

func (a *App) makeDesk(ctx context.Context) (*fleet.Service, error) {
	key, err := a.store.PinFact(ctx, factDashboardKey, rand.Text())
	if err != nil {
		return nil, fmt.Errorf("--database-url: %w", err)
	}
	service := &lifecycle.Service{
		Store: a.store, Engine: a.engine, Plans: a.shop, Access: a.deps.Clusters, Keys: a.keys, Watch: a.deps,
		Dashboards: lifecycle.Dashboards{PublicURL: a.config.PublicURL, Key: key}, MaxDeletions: a.config.MaxDeletions,
		Telemetry: a.meter, Logger: a.logger,
	}
	return &fleet.Service{
		Lifecycle: service, Garden: a.deps.Garden, Management: a.deps.Management,
		Census: &fleet.StatsCache{Store: a.store}, Catalog: a.catalog, Upgrades: rollout.New(service, a.deps.Garden), Simulated: a.config.Simulate,
	}, nil
}
