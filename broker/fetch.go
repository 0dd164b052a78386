package broker

import (
	"encoding/json"
	"net/http"

	"github.com/pivotal-cf/brokerapi/v10/domain"
)

type instanceResponse struct {
	ServiceID       string                 `json:"service_id"`
	PlanID          string                 `json:"plan_id"`
	DashboardURL    string                 `json:"dashboard_url,omitempty"`
	Parameters      json.RawMessage        `json:"parameters"`
	MaintenanceInfo domain.MaintenanceInfo `json:"maintenance_info,omitzero"`
	Metadata        struct {
		Labels instanceLabels `json:"labels"`
	} `json:"metadata"`
}

// instanceLabels is what a customer needs to name the cluster to its operator.
type instanceLabels struct {
	RuntimeID string `json:"runtime_id"`
	ShootName string `json:"shoot_name"`
}

// fetch serves GET on an instance.
func (b *broker) fetch(w http.ResponseWriter, r *http.Request) error {
	path, err := pathOf(r.Context())
	if err != nil {
		return err
	}
	instance, err := b.service.Fetch(r.Context(), path.instanceID)
	if err != nil {
		return err
	}
	response := instanceResponse{ServiceID: instance.ServiceID, PlanID: instance.PlanID, Parameters: instance.Parameters}
	response.MaintenanceInfo.Version, response.DashboardURL = instance.MaintenanceVersion, b.service.Dashboards.Link(instance.RuntimeID)
	response.Metadata.Labels = instanceLabels{RuntimeID: instance.RuntimeID, ShootName: instance.ShootName}
	return writeJSON(w, http.StatusOK, response)
}
