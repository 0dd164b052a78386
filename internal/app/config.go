package app

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/trellis-broker/trellis/internal/label"
	"github.com/trellis-broker/trellis/internal/schema"
	"github.com/trellis-broker/trellis/internal/steps"
)

// Config is every setting of `trellis serve`. Errors name a setting by its flag or variable.
type Config struct {
	Listen, AdminListen string
	DatabaseURL         string
	// Catalog is a file's path, or empty for the built-in catalog.
	Catalog  string
	Workers  int
	Simulate bool
	// SimulatePace is how long the simulated garden takes over a Shoot.
	SimulatePace time.Duration

	GardenKubeconfig           string
	Project, ProjectNamespace  string
	GardenQPS                  float32
	ManagementKubeconfig       string
	SecretNamespace, SecretKey string
	SecretLabels               map[string]string
	KubeconfigLifetime         time.Duration

	// TLSCert and TLSKey secure the broker port. TLSClientCA lets platforms authenticate by certificate.
	TLSCert, TLSKey, TLSClientCA string
	TLSClientSubjects            []string
	// OIDCIssuer lets platforms authenticate by OAuth2 bearer token.
	OIDCIssuer, OIDCAudience, OIDCScope, OIDCCA string

	// StepLimits and StepIntervals replace a step's own, by its name.
	StepLimits, StepIntervals map[string]time.Duration
	// Retention is how long finished operations are kept.
	Retention time.Duration
	// ShutdownDelay is how long to go on serving after readiness has been turned off.
	ShutdownDelay time.Duration

	Secrets Secrets
}

// Defaults returns the settings that hold unless the operator says otherwise.
func Defaults() Config {
	return Config{
		Listen:             "127.0.0.1:8080",
		AdminListen:        "127.0.0.1:8081",
		Retention:          30 * 24 * time.Hour,
		Workers:            20,
		SimulatePace:       5 * time.Second,
		GardenQPS:          50,
		SecretNamespace:    "kcp-system",
		SecretKey:          "config",
		KubeconfigLifetime: 24 * time.Hour,
	}
}

// DefaultDatabaseURL is used when none is named, unless the garden is simulated.
const DefaultDatabaseURL = "sqlite:trellis.db"

// maxWorkers is the most that River takes.
const maxWorkers = 10000

// check returns everything that is wrong with the settings and can be seen without trying them.
func (c Config) check() error {
	var problems []error
	need := func(holds bool, format string, args ...any) {
		if !holds {
			problems = append(problems, fmt.Errorf(format, args...))
		}
	}
	isName := func(name string) bool { return len(validation.IsDNS1123Label(name)) == 0 }

	need(c.Workers >= 0 && c.Workers <= maxWorkers, "--workers must be from 0 to %d, not %d", maxWorkers, c.Workers)
	need(c.GardenQPS > 0, "--garden-qps must be above 0")
	need(c.KubeconfigLifetime >= 10*time.Minute, "--kubeconfig-lifetime must be 10m or more, the least that Gardener issues")
	need(c.Retention >= 0, "--retention must not be negative")
	need(c.ShutdownDelay >= 0, "--shutdown-delay must not be negative")
	need(c.SimulatePace >= 0, "--simulate-pace must not be negative")
	need(isName(c.SecretNamespace), "--secret-namespace %q is not the name of a namespace", c.SecretNamespace)
	need(len(validation.IsConfigMapKey(c.SecretKey)) == 0, "--secret-key %q is not a valid key of a Secret", c.SecretKey)
	for key, value := range c.SecretLabels {
		valid := len(validation.IsQualifiedName(key))+len(validation.IsValidLabelValue(value)) == 0
		need(valid && !strings.HasPrefix(key, label.Prefix), "--secret-label %q is not a valid label, or is one of the broker's own", key+"="+value)
	}
	need(c.ProjectNamespace == "" || isName(c.ProjectNamespace), "--project-namespace %q is not the name of a namespace", c.ProjectNamespace)
	if c.Simulate {
		need(c.GardenKubeconfig == "" && c.ManagementKubeconfig == "",
			"--simulate brings its own garden and management cluster; leave out --garden-kubeconfig and --management-kubeconfig")
	} else {
		need(c.GardenKubeconfig != "", "--garden-kubeconfig is not set; name the kubeconfig of a Gardener project, or try --simulate")
		need(c.Project != "", "--project is not set; name the Gardener project that the Shoots go in")
		need(c.Project == "" || isName(c.Project), "--project %q is not the name of a Gardener project", c.Project)
	}
	for flag, settings := range map[string]map[string]time.Duration{"--step-limit": c.StepLimits, "--step-interval": c.StepIntervals} {
		for name := range settings {
			need(slices.Contains(steps.Names(), name), "%s: there is no step %q%s", flag, name, schema.Alternatives(name, steps.Names()))
		}
	}
	if missing := c.Secrets.missing(); len(missing) > 0 {
		need(false, "not set: %s; set each variable, or name a file that holds its value in the variable with _FILE added", strings.Join(missing, ", "))
	}
	need(!strings.Contains(c.Secrets.Username+c.Secrets.SecondUsername, ":"), "%s must not hold a colon, which Basic authentication cannot carry", envUsername)
	need((c.Secrets.SecondUsername == "") == (c.Secrets.SecondPassword == ""), "%s_2 and %s_2 go together", envUsername, envPassword)
	need((c.TLSCert == "") == (c.TLSKey == ""), "--tls-cert and --tls-key go together")
	need(c.TLSClientCA == "" || c.TLSCert != "", "--tls-client-ca needs --tls-cert and --tls-key")
	need(len(c.TLSClientSubjects) == 0 || c.TLSClientCA != "", "--tls-client-subject needs --tls-client-ca")
	need(c.OIDCIssuer+c.OIDCAudience+c.OIDCScope+c.OIDCCA == "" || c.OIDCIssuer != "" && c.OIDCAudience != "" && c.OIDCScope != "",
		"--oidc-issuer, --oidc-audience and --oidc-scope go together")
	return errors.Join(problems...)
}
