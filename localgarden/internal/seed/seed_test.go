package seed

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/gardener/gardener/pkg/api/core/v1beta1/helper"
	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"github.com/gardener/gardener/pkg/utils/flow"
	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestEnabled(t *testing.T) {
	always := []gardener.ClusterType{gardener.ClusterTypeShoot}
	registrations := []gardener.ControllerRegistration{{Spec: gardener.ControllerRegistrationSpec{Resources: []gardener.ControllerResource{
		{Kind: "Extension", Type: "asked", ReconcileTimeout: &metav1.Duration{Duration: time.Second}},
		{Kind: "Extension", Type: "unasked"},
		{Kind: "Extension", Type: "automatic", AutoEnable: always},
		{Kind: "Extension", Type: "declined", AutoEnable: always},
		{Kind: "Network", Type: "calico", AutoEnable: always},
	}}}}
	shoot := &gardener.Shoot{Spec: gardener.ShootSpec{
		Provider:   gardener.Provider{Workers: []gardener.Worker{{}}},
		Extensions: []gardener.Extension{{Type: "asked"}, {Type: "declined", Disabled: new(true)}},
	}}
	got := enabled(shoot, registrations)
	assert.Equal(t, []string{"asked", "automatic"}, slices.Sorted(maps.Keys(got)))
	assert.Equal(t, time.Second, got["asked"].Timeout)
	assert.Equal(t, 3*time.Minute, got["automatic"].Timeout)

	shoot.Spec.Provider.Workers = nil
	assert.NotContains(t, enabled(shoot, registrations), "automatic")
}

func TestExplain(t *testing.T) {
	assert.NoError(t, markTimeout(nil))
	assert.ErrorIs(t, markTimeout(errors.New("still processing")), ErrTimedOut)
	assert.NotErrorIs(t, markTimeout(fmt.Errorf("waiting: %w", helper.NewErrorWithCodes(errors.New("no code")))), ErrTimedOut)

	failing := func(name string, code gardener.ErrorCode) flow.TaskFn {
		return func(context.Context) error { return helper.NewErrorWithCodes(errors.New(name), code) }
	}
	both := markTimeout(flow.ParallelN(1, failing("acl", "A"), failing("dns", "B"))(t.Context()))
	assert.EqualError(t, both, "acl; dns")
	assert.Equal(t, []gardener.ErrorCode{"A", "B"}, helper.ExtractErrorCodes(both))
}
