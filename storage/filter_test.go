package storage_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/storage"
)

func TestFiltersSelectAndPage(t *testing.T) {
	onBoth(t, func(t *testing.T, d db) {
		var made []*model.Instance
		for i, version := range []string{"1.3.0", "1.35.1", "1.35.2", "1.35.1", "1.36.0", "1.35.2"} {
			instance, _, err := d.create(fmt.Sprint(i))
			require.NoError(t, err)
			instance.Spec.KubernetesVersion, instance.Spec.Region = version, []string{"north", "south"}[i%2]
			instance.Tenant = model.Tenant{Account: []string{"a", "b", "100%"}[i%3], Subaccount: "s" + instance.ID}
			d.must(func(tx *storage.Tx) error {
				switch i {
				case 2:
					instance.AddPendingRetry("Step", model.ReasonGardenError, "it broke", tx.Now)
				case 3:
					instance.AddPendingRetry("Step", model.ReasonHibernated, model.ErrHibernated.Error(), tx.Now)
				case 5:
					instance.Status.Phase, instance.DeletedAt, instance.Replaced = model.PhaseDeleted, &tx.Now, true
				}
				return tx.SaveInstance(instance)
			})
			made = append(made, instance)
		}
		for want, page := range map[string]storage.Page{
			"01234": {}, "012345": {Deleted: true}, "5": {Filter: model.Filter{State: model.PhaseDeleted}},
			"03": {Filter: model.Filter{Tenant: "a"}}, "13": {Filter: model.Filter{Region: "south", Plan: "aws"}},
			"123": {Filter: model.Filter{Version: "1.35"}}, "0": {Filter: model.Filter{Version: "1.3"}},
			"25": {Filter: model.Filter{Version: "1.35.2"}, Deleted: true}, "3": {Filter: model.Filter{Version: "1.35", ID: "a"}},
			"14": {Filter: model.Filter{ID: "b"}}, "2": {Filter: model.Filter{Troubled: true}}, "4": {Filter: model.Filter{Shoot: made[4].ShootName}},
			"": {Filter: model.Filter{Tenant: "%' OR ''='"}},
		} {
			var got string
			for page.Size = 2; ; {
				instances, err := d.Instances(t.Context(), page)
				require.NoError(t, err)
				for _, instance := range instances {
					got, page.After = got+instance.ID, instance.RuntimeID
				}
				if len(instances) < page.Size {
					break
				}
			}
			assert.Equal(t, want, got, "%+v", page.Filter)
		}
		for _, instance := range made[4:] {
			for _, id := range []string{instance.ID, instance.RuntimeID, instance.ShootName, instance.LatestOperationID, instance.Tenant.Subaccount} {
				found, err := d.Instances(t.Context(), storage.Page{Size: 9, Deleted: true, Filter: model.Filter{ID: id}})
				require.NoError(t, err)
				require.Len(t, found, 1, id)
				assert.Equal(t, instance.RuntimeID, found[0].RuntimeID)
			}
		}
	})
}

func TestFleetStatsCountRuntimesAndOutstandingWork(t *testing.T) {
	onBoth(t, func(t *testing.T, d db) {
		expiry := time.Date(2200, 1, 2, 3, 4, 5, 0, time.UTC)
		for i := range 3 {
			instance, op, err := d.create(fmt.Sprint(i))
			require.NoError(t, err)
			d.must(func(tx *storage.Tx) error {
				instance.Succeed(op, tx.Now)
				if instance.Status.Details.KubeconfigExpiresAt = expiry.Add(time.Duration(i) * time.Hour); i > 0 {
					instance.AddPendingRetry("Step", model.ReasonGardenError, "it broke", tx.Now)
				}
				tx.Now = tx.Now.Add(-time.Duration(i) * time.Minute)
				_, err := tx.Wake([]string{instance.RuntimeID}, time.Hour)
				return errors.Join(err, tx.SaveInstance(instance))
			})
		}
		newest, err := d.Troubled(t.Context(), 1)
		require.NoError(t, err)
		assert.Equal(t, "2", newest[0].ID)
		stats, err := d.FleetStats(t.Context())
		require.NoError(t, err)
		assert.Equal(t, []model.RuntimeGroup{
			{Platform: model.DefaultPlatform, Plan: "aws", State: model.PhaseReady, Runtimes: 3, Troubled: 2},
		}, stats.Groups)
		assert.Equal(t, map[string]int{"Step": 2}, stats.PendingRetries)
		assert.Equal(t, expiry, stats.SoonestExpiry.UTC())
		assert.EqualValues(t, 3, stats.Queued)
		assert.Equal(t, 2*time.Minute, stats.QueueAge.Truncate(time.Minute))

		byOldName, err := d.Census(t.Context()) // deprecated, but released
		require.NoError(t, err)
		assert.Equal(t, stats.Groups, byOldName.Groups)
	})
}
