package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/trellis-broker/trellis/internal/catalog"
	"github.com/trellis-broker/trellis/internal/clients/kube"
)

// garden also returns the garden's identity, if it answers.
func (p Patient) garden(ctx context.Context) (identity string, checks []Check) {
	const access, project = "garden access", "garden project"
	err := p.GardenErr
	if err == nil {
		identity, err = p.Garden.Identify(ctx)
	}
	if err != nil {
		return "", []Check{
			failed(access, err, "give --garden-kubeconfig a kubeconfig of the garden whose credentials are in date, and that has the role trellis-identity"),
			skipped(project, "the garden"), skipped("garden rights", "the garden"), skipped("cloud profiles", "the garden"),
		}
	}
	checks = []Check{passed(access, "%s is garden %q", p.Garden.Server(), identity), passed(project, "%s, in namespace %s", p.Project, p.ProjectNamespace)}
	if err := p.Garden.CheckProject(ctx); err != nil {
		checks[1] = failed(project, err, "set --project, and --project-namespace unless it is garden-PROJECT, to a project that this kubeconfig works in")
	}
	return identity, append(checks, p.rights(ctx, "garden rights", gardenChart, p.ProjectNamespace, p.Garden.May), p.profiles(ctx))
}

func (p Patient) profiles(ctx context.Context) Check {
	const name = "cloud profiles"
	if p.CatalogErr != nil {
		return failed(name, p.CatalogErr, "mend the file that --catalog names; `trellis catalog check` checks it")
	}
	profiles, names := catalog.Profiles{}, p.Catalog.CloudProfiles()
	var missing []error
	for _, profile := range names {
		var err error
		if profiles[profile], err = p.Garden.CloudProfile(ctx, profile); err != nil {
			missing = append(missing, fmt.Errorf("%s cannot be read: %w", profile, err))
		}
	}
	shop, err := catalog.NewRegistry(p.Catalog, profiles)
	if err := cmp.Or(errors.Join(missing...), err); err != nil {
		return failed(name, err, "name profiles of this garden in the catalog (`kubectl get cloudprofiles` lists them), and grant the role trellis-landscape")
	}
	if doubts := shop.Current().Doubts(); doubts != nil {
		return Check{name, Warning, doubts.Error(), "change those plans' defaults to what their profiles offer; until then a customer must name the values"}
	}
	return passed(name, "every plan fits its profile: %s", strings.Join(names, ", "))
}

func (p Patient) management(ctx context.Context) []Check {
	const name, rights = "management cluster", "management rights"
	if p.ManagementErr != nil {
		return []Check{failed(name, p.ManagementErr, "give --management-kubeconfig a kubeconfig of that cluster, or run the broker in it"), skipped(rights, "that cluster")}
	}
	err := p.Management.Check(ctx)
	check := passed(name, "%s takes Secrets in namespace %s", p.Management.Server(), p.SecretNamespace)
	if err != nil {
		check = failed(name, err, "check that the cluster is up, that --secret-namespace exists in it, and that the broker has the role trellis-secrets there")
	}
	if kube.Unavailable(err) {
		return []Check{check, skipped(rights, "that cluster")}
	}
	return []Check{check, p.rights(ctx, rights, brokerChart, p.SecretNamespace, p.Management.May)}
}
