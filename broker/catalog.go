package broker

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/pivotal-cf/brokerapi/v10/domain"

	"github.com/trellis-broker/trellis/internal/catalog"
)

// encodedCatalog holds the responses for one snapshot of the catalog, so that requests need not encode them.
type encodedCatalog struct {
	snapshot *catalog.Snapshot
	// documents has an entry for each platform region that a plan names, and "" for all others.
	documents map[string]document
	// ids has only the service and plan ids, which is all that brokerapi needs to check a provision.
	ids []domain.Service
}

type document struct {
	body         []byte
	etag, length string
}

// catalog serves the prebuilt document.
func (b *broker) catalog(w http.ResponseWriter, r *http.Request) {
	path, err := pathOf(r.Context())
	if err != nil {
		b.fail(w, err)
		return
	}
	documents := b.currentCatalog().documents
	document, named := documents[path.region]
	if !named {
		document = documents[""]
	}
	w.Header().Set("Etag", document.etag)
	if strings.Contains(r.Header.Get("If-None-Match"), document.etag) {
		w.WriteHeader(http.StatusNotModified)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", document.length)
	w.WriteHeader(http.StatusOK)
	_, _ = w.Write(document.body)
}

// Services is called by brokerapi before each provision.
func (b *broker) Services(context.Context) ([]domain.Service, error) {
	return b.currentCatalog().ids, nil
}

// currentCatalog returns the encoded catalog, and encodes it again if the snapshot has changed.
func (b *broker) currentCatalog() *encodedCatalog {
	snapshot := b.service.Catalog()
	if current := b.encoded.Load(); current != nil && current.snapshot == snapshot {
		return current
	}
	fresh := &encodedCatalog{snapshot: snapshot, documents: map[string]document{}}
	for _, region := range append(snapshot.PlatformRegions(), "") {
		body, err := json.Marshal(catalogFor(snapshot, region))
		if err != nil {
			panic(err) // everything in it was decoded from JSON
		}
		sum := sha256.Sum256(body)
		fresh.documents[region] = document{body, fmt.Sprintf(`"%x"`, sum[:16]), strconv.Itoa(len(body))}
	}
	for _, plan := range snapshot.Plans {
		fresh.ids = append(fresh.ids, domain.Service{ID: plan.Service.ID, Plans: []domain.ServicePlan{{ID: plan.ID}}})
	}
	b.encoded.Store(fresh)
	return fresh
}

type catalogResponse struct {
	Services []serviceEntry `json:"services"`
}

type serviceEntry struct {
	domain.Service
	Plans []planEntry `json:"plans"`
}

type planEntry struct {
	domain.ServicePlan
	BindingRotatable bool `json:"binding_rotatable"`
	Schemas          struct {
		Instance struct {
			Create schemaEntry `json:"create"`
			Update schemaEntry `json:"update"`
		} `json:"service_instance"`
		Binding struct {
			Create schemaEntry `json:"create"`
		} `json:"service_binding"`
	} `json:"schemas"`
}

type schemaEntry struct {
	Parameters json.RawMessage `json:"parameters"`
}

func catalogFor(snapshot *catalog.Snapshot, region string) catalogResponse {
	response := catalogResponse{Services: []serviceEntry{}}
	for _, plan := range snapshot.Plans {
		if !plan.AvailableIn(region) {
			continue
		}
		if n := len(response.Services); n == 0 || response.Services[n-1].ID != plan.Service.ID {
			response.Services = append(response.Services, serviceFor(plan.Service))
		}
		service := &response.Services[len(response.Services)-1]
		service.Plans = append(service.Plans, planFor(plan))
	}
	return response
}

func serviceFor(service *catalog.Service) serviceEntry {
	return serviceEntry{Service: domain.Service{
		ID:                   service.ID,
		Name:                 service.Name,
		Description:          service.Description,
		Tags:                 service.Tags,
		Bindable:             true,
		InstancesRetrievable: true,
		BindingsRetrievable:  true,
		AllowContextUpdates:  true,
		Metadata: &domain.ServiceMetadata{
			DisplayName:         service.DisplayName,
			LongDescription:     service.LongDescription,
			ProviderDisplayName: service.ProviderDisplayName,
			ImageUrl:            service.ImageURL,
			DocumentationUrl:    service.DocumentationURL,
			SupportUrl:          service.SupportURL,
		},
	}}
}

// planFor sets no maximum_polling_duration, because a platform deletes the instance when that time has passed.
func planFor(plan *catalog.ResolvedPlan) planEntry {
	entry := planEntry{BindingRotatable: true, ServicePlan: domain.ServicePlan{
		ID:            plan.ID,
		Name:          plan.Name,
		Description:   plan.Description,
		Free:          &plan.Free,
		PlanUpdatable: new(len(plan.Upgrades) > 0),
		Metadata:      &domain.ServicePlanMetadata{DisplayName: plan.DisplayName, Bullets: plan.Bullets},
	}}
	for _, cost := range plan.Costs {
		entry.Metadata.Costs = append(entry.Metadata.Costs, domain.ServicePlanCost(cost))
	}
	if info := plan.MaintenanceInfo; info.Version != "" {
		entry.MaintenanceInfo = &domain.MaintenanceInfo{Version: info.Version, Description: info.Description}
	}
	entry.Schemas.Instance.Create.Parameters = plan.CreateSchema.Published()
	entry.Schemas.Instance.Update.Parameters = plan.UpdateSchema.Published()
	entry.Schemas.Binding.Create.Parameters = plan.BindSchema.Published()
	return entry
}
