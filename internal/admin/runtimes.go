package admin

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/trellis-broker/trellis/internal/lifecycle"
	"github.com/trellis-broker/trellis/internal/management"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/storage"
)

const (
	defaultPageSize = 100
	maxPageSize     = 1000
	shownOperations = 20
)

func (a *API) listRuntimes(r *http.Request) (RuntimeList, error) {
	query := r.URL.Query()
	page := storage.Page{After: query.Get("cursor"), Size: defaultPageSize, Deleted: query.Get("deleted") == "true"}
	if !storable(page.After) {
		return RuntimeList{}, invalid("cursor must be the next_cursor of the page before")
	}
	if text := query.Get("limit"); text != "" {
		var err error
		if page.Size, err = strconv.Atoi(text); err != nil || page.Size < 1 || page.Size > maxPageSize {
			return RuntimeList{}, invalid(fmt.Sprintf("limit must be a number from 1 to %d", maxPageSize))
		}
	}
	instances, err := a.Service.Store.Instances(r.Context(), page)
	list := RuntimeList{Runtimes: make([]Runtime, len(instances))}
	for i, instance := range instances {
		list.Runtimes[i] = a.runtime(instance)
	}
	if len(instances) == page.Size {
		list.NextCursor = instances[page.Size-1].RuntimeID
	}
	return list, err
}

func (a *API) getRuntime(r *http.Request) (RuntimeStatus, error) {
	instance, err := a.find(r)
	if err != nil {
		return RuntimeStatus{}, err
	}
	operations, err := a.Service.Store.Operations(r.Context(), instance.RuntimeID, shownOperations)
	status := RuntimeStatus{Runtime: a.runtime(instance), Parameters: instance.Parameters, Operations: []Operation{}}
	for _, op := range operations {
		status.Operations = append(status.Operations, a.operation(instance, op))
	}
	return status, err
}

// find also takes a runtime id, which is all that a Shoot or a Secret tells an operator for sure.
func (a *API) find(r *http.Request) (instance *model.Instance, err error) {
	id := r.PathValue("instance_id")
	if err = storage.ErrNotFound; storable(id) {
		if instance, err = a.Service.Store.Instance(r.Context(), id); errors.Is(err, storage.ErrNotFound) {
			instance, err = a.Service.Store.Runtime(r.Context(), id)
		}
	}
	return instance, notFound(err, "no runtime has the instance id or runtime id %q; `trellis runtimes list` shows them", id)
}

func (a *API) runtime(instance *model.Instance) Runtime {
	return Runtime{
		InstanceID: instance.ID, RuntimeID: instance.RuntimeID, Name: instance.Spec.Name, State: instance.State,
		PlanID: instance.PlanID, Plan: instance.PlanName, Provider: instance.Spec.Provider, Region: instance.Spec.Region,
		Tenant: instance.Tenant, Shoot: a.shoot(instance),
		Secret:       Secret{Name: management.SecretName(instance.RuntimeID), ExpiresAt: instance.Notes.KubeconfigExpiresAt},
		SkippedSteps: append([]model.SkippedStep{}, instance.Notes.Skipped...),
		CreatedAt:    instance.CreatedAt, DeletedAt: instance.DeletedAt,
	}
}

func (a *API) shoot(instance *model.Instance) Shoot {
	watched, err := a.Garden.Watched(instance.RuntimeID, instance.ShootName)
	view := Shoot{Name: instance.ShootName, Exists: watched != nil}
	if err != nil {
		view.Stale = err.Error()
	}
	if watched == nil {
		return view
	}
	view.KubernetesVersion, view.Hibernated = watched.Spec.Kubernetes.Version, watched.Status.IsHibernated
	if seed := watched.Status.SeedName; seed != nil {
		view.Seed = *seed
	}
	if last := watched.Status.LastOperation; last != nil {
		view.Status, view.Description = string(last.Type)+" "+string(last.State), last.Description
	}
	return view
}

// storable is false for text that PostgreSQL refuses, and that therefore names nothing.
func storable(text string) bool { return utf8.ValidString(text) && !strings.ContainsRune(text, 0) }

func invalid(message string) error {
	return &lifecycle.RefusalError{Reason: lifecycle.Invalid, Message: message}
}

func notFound(err error, format, id string) error {
	if errors.Is(err, storage.ErrNotFound) {
		return &lifecycle.RefusalError{Reason: lifecycle.NotFound, Message: fmt.Sprintf(format, id)}
	}
	return err
}
