// Package fault makes control planes and extensions slow, hang or fail on demand. Faults are stored as
// ConfigMaps in the garden, so the command line can pass them to the actuators and they survive a restart.
// Each time a fault is applied is called a strike.
package fault

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/trellis-broker/trellis/internal/simulator/landscape"
)

// Operation is what an actuator has been asked to do.
type Operation string

const (
	// Reconcile includes the first time, which Gardener calls Create.
	Reconcile Operation = "reconcile"
	Delete    Operation = "delete"
	Migrate   Operation = "migrate"
	Restore   Operation = "restore"
)

var (
	operations = []Operation{Reconcile, Delete, Migrate, Restore}
	codes      = []gardener.ErrorCode{
		gardener.ErrorInfraUnauthenticated, gardener.ErrorInfraUnauthorized, gardener.ErrorInfraQuotaExceeded,
		gardener.ErrorInfraRateLimitsExceeded, gardener.ErrorInfraDependencies, gardener.ErrorRetryableInfraDependencies,
		gardener.ErrorInfraResourcesDepleted, gardener.ErrorCleanupClusterResources, gardener.ErrorConfigurationProblem,
		gardener.ErrorRetryableConfigurationProblem, gardener.ErrorProblematicWebhook,
	}
)

// Site is the component and the operation that a fault applies to.
type Site struct {
	// Extension is an extension's type, or empty for the control plane.
	Extension string    `json:"extension,omitempty"`
	On        Operation `json:"on"`
}

// Part names the component.
func (s Site) Part() string {
	if s.Extension == "" {
		return "control plane"
	}
	return "extension " + s.Extension
}

// Fault is an injected delay or failure, with the count of its strikes.
type Fault struct {
	// ID is assigned by Store.Add.
	ID string `json:"-"`
	Site
	// Added is used to sort faults, because a creationTimestamp has only whole seconds.
	Added time.Time `json:"added"`

	// Exactly one of these three is set.
	Slow time.Duration      `json:"slow,omitempty"`
	Hang bool               `json:"hang,omitempty"`
	Fail gardener.ErrorCode `json:"fail,omitempty"`

	// Times limits the strikes on each Shoot. Zero is no limit.
	Times int `json:"times,omitempty"`
	// Strikes has a count for each Shoot that the fault applies to.
	Strikes map[string]int `json:"strikes,omitempty"`
	// Next is the number of future Shoots that the fault will also apply to.
	Next int `json:"next,omitempty"`
}

// Validate checks a new fault. Its errors name the flags of the command line.
func (f Fault) Validate() error {
	switch {
	case f.Next < 0, f.Times < 0, f.Slow < 0:
		return errors.New("--next, --times and --slow cannot be negative")
	case !exactlyOne(len(f.Strikes) > 0, f.Next > 0):
		return errors.New("choose the Shoots with either --shoot NAME or --next COUNT")
	case !exactlyOne(f.Slow > 0, f.Hang, f.Fail != ""):
		return errors.New("choose one effect: --slow DURATION, --hang or --fail CODE")
	case f.Fail != "" && !slices.Contains(codes, f.Fail):
		return notAmong("--fail", f.Fail, codes)
	case !slices.Contains(operations, f.On):
		return notAmong("--on", f.On, operations)
	case f.Extension != "" && !slices.Contains(landscape.Extensions(), f.Extension):
		return notAmong("--extension", f.Extension, landscape.Extensions())
	}
	for shoot := range f.Strikes {
		if len(validation.IsDNS1123Label(shoot)) > 0 {
			return fmt.Errorf("--shoot %q cannot be a Shoot's name; give the name alone, as in kubectl get shoots", shoot)
		}
	}
	return nil
}

func exactlyOne(conditions ...bool) bool {
	first := slices.Index(conditions, true)
	return first >= 0 && !slices.Contains(conditions[first+1:], true)
}

func notAmong[T ~string](flag string, got T, known []T) error {
	names := make([]string, len(known))
	for i, name := range known {
		names[i] = string(name)
	}
	return fmt.Errorf("%s %q is unknown; choose from %s", flag, got, strings.Join(names, ", "))
}

// Effect says what a strike does.
func (f Fault) Effect() string {
	switch {
	case f.Hang:
		return "hang"
	case f.Fail != "":
		return "fail " + string(f.Fail)
	default:
		return "slow " + f.Slow.String()
	}
}

// Tally lists the Shoots with their strikes so far.
func (f Fault) Tally() string {
	var entries []string
	for _, shoot := range slices.Sorted(maps.Keys(f.Strikes)) {
		entry := fmt.Sprintf("%s=%d", shoot, f.Strikes[shoot])
		if f.Times > 0 {
			entry += fmt.Sprintf("/%d", f.Times)
		}
		entries = append(entries, entry)
	}
	if f.Next > 0 {
		entries = append(entries, fmt.Sprintf("the next %d", f.Next))
	}
	return strings.Join(entries, ", ")
}

// enlist adds a new Shoot to the fault if Next allows it, and reports whether it did.
func (f *Fault) enlist(shoot string) bool {
	if _, known := f.Strikes[shoot]; known || f.Next == 0 {
		return false
	}
	if f.Strikes == nil {
		f.Strikes = map[string]int{}
	}
	f.Strikes[shoot] = 0
	f.Next--
	return true
}

// strike reports whether the fault applies to this Shoot and site, and counts the strike if so.
func (f *Fault) strike(shoot string, site Site) bool {
	count, known := f.Strikes[shoot]
	if !known || f.Site != site || (f.Times > 0 && count >= f.Times) {
		return false
	}
	f.Strikes[shoot]++
	return true
}
