package catalog

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"

	"github.com/trellis-broker/trellis/internal/schema"
)

// Profiles is cloud profiles by name.
type Profiles map[string]*gardener.CloudProfileSpec

// Registry keeps what is for sale in step with the garden's cloud profiles. Requests read it without
// a lock, and never wait for the garden.
type Registry struct {
	catalog  *Catalog
	mu       sync.Mutex
	profiles Profiles
	shelf    atomic.Pointer[Snapshot]
}

// NewRegistry needs every profile that the catalog names.
func NewRegistry(catalog *Catalog, profiles Profiles) (*Registry, error) {
	shop := &Registry{catalog: catalog, profiles: Profiles{}}
	return shop, shop.Reload(profiles)
}

// Current returns what is for sale now. It does not change.
func (s *Registry) Current() *Snapshot { return s.shelf.Load() }

// Profile returns the cloud profile that the shop was last stocked from.
func (s *Registry) Profile(name string) *gardener.CloudProfileSpec {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.profiles[name]
}

// Reload takes in the given profiles, keeps the last known of any other, and drops versions that
// have expired. After an error the shop is as it was.
func (s *Registry) Reload(changed Profiles) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	profiles, shelf := maps.Clone(s.profiles), &Snapshot{}
	maps.Copy(profiles, changed)
	for _, service := range s.catalog.Services {
		for _, plan := range service.Plans {
			profile := profiles[plan.CloudProfile]
			if profile == nil {
				return fmt.Errorf("plan %s needs the cloud profile %q, which the garden does not have", plan.Name, plan.CloudProfile)
			}
			if profile.Type != plan.Provider {
				return fmt.Errorf("plan %s is for %s, but its cloud profile %q is for %s", plan.Name, plan.Provider, plan.CloudProfile, profile.Type)
			}
			offer, err := newOffer(s.catalog, service, plan, profile)
			if err != nil {
				return fmt.Errorf("plan %s: %w", plan.Name, err)
			}
			shelf.Plans = append(shelf.Plans, offer)
		}
	}
	s.profiles = profiles
	s.shelf.Store(shelf)
	return nil
}

// Snapshot is every plan at one moment, in the file's order.
type Snapshot struct{ Plans []*ResolvedPlan }

// CheckService returns an error for the caller unless there is such a service.
func (s *Snapshot) CheckService(serviceID string) error {
	var ids []string
	for _, offer := range s.Plans {
		ids = append(ids, offer.Service.ID)
	}
	if !slices.Contains(ids, serviceID) {
		return fmt.Errorf("service_id %s is not in the catalog%s", schema.Quote(serviceID), schema.Alternatives(serviceID, slices.Compact(ids)))
	}
	return nil
}

// Plan returns a plan of a service, retired or not, or an error for the caller.
func (s *Snapshot) Plan(serviceID, planID string) (*ResolvedPlan, error) {
	if offer := s.ByID(planID); offer != nil && offer.Service.ID == serviceID {
		return offer, nil
	}
	if err := s.CheckService(serviceID); err != nil {
		return nil, err
	}
	return nil, fmt.Errorf("plan_id %s is not a plan of this service; use the id, not the name, of one in GET /v2/catalog", schema.Quote(planID))
}

// ByID returns a plan, or nil.
func (s *Snapshot) ByID(planID string) *ResolvedPlan {
	for _, offer := range s.Plans {
		if offer.ID == planID {
			return offer
		}
	}
	return nil
}

// PlatformRegions lists the platform regions that some plan names.
func (s *Snapshot) PlatformRegions() (regions []string) {
	for _, offer := range s.Plans {
		regions = append(regions, offer.PlatformRegions...)
	}
	slices.Sort(regions)
	return slices.Compact(regions)
}

// Doubts returns why a plan on sale cannot be provisioned without parameters, for each that cannot.
// That is no reason to stop: the garden changes by itself, and running instances need their broker.
func (s *Snapshot) Doubts() error {
	var doubts []error
	for _, offer := range s.Plans {
		if problems := append(offer.defaultProblems(), offer.supplyProblems()...); len(problems) > 0 && !offer.Retired {
			doubts = append(doubts, fmt.Errorf("plan %s: %s", offer.Name, problems))
		}
	}
	return errors.Join(doubts...)
}
