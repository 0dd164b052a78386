package rollout

import (
	"log/slog"
	"path/filepath"
	"testing"

	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/storage"
)

type emptyGarden struct{}

func (emptyGarden) Watched(string, string) (*gardener.Shoot, error) { return nil, nil }
func (emptyGarden) Outage() error                                   { return nil }

func TestAnOutdatedReplicaLeavesRolloutsToTheNewerRelease(t *testing.T) {
	ctx := t.Context()
	store, err := storage.Open(ctx, "sqlite:"+filepath.Join(t.TempDir(), "trellis.db"))
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, store.Close()) })
	service := New(Options{Store: store, Garden: emptyGarden{}, Logger: slog.New(slog.DiscardHandler)})
	exec := func(statement string) {
		require.NoError(t, store.Transact(ctx, func(tx *storage.Tx) error {
			_, err := tx.SQL().ExecContext(ctx, statement)
			return err
		}))
	}
	stateAfterAPass := func(id string) model.RolloutState {
		_, err := service.reconcileAll(ctx)
		require.NoError(t, err)
		stored, err := store.Rollout(ctx, id)
		require.NoError(t, err)
		return stored.State
	}
	// This rollout has no targets, so its first reconcile finishes it.
	rollout := &model.Rollout{ID: model.NewID(), State: model.RolloutRunning, Plan: withDefaults(model.RolloutPlan{})}
	require.NoError(t, store.Transact(ctx, func(tx *storage.Tx) error { return tx.CreateRollout(rollout, nil) }))

	exec("INSERT INTO schema_versions (version_id, is_applied) VALUES (9999, TRUE)")
	err = service.reconcile(ctx, rollout.ID) // as in a pass that listed the rollouts before the migration
	assert.Equal(t, model.RefusedReplicaOutdated, model.RefusalReason(err))
	assert.Equal(t, model.RolloutRunning, stateAfterAPass(rollout.ID))
	_, err = service.Create(ctx, model.RolloutPlan{KubernetesVersion: "1.35"}, model.Caller{})
	assert.Equal(t, model.RefusedReplicaOutdated, model.RefusalReason(err))

	exec("DELETE FROM schema_versions WHERE version_id = 9999")
	assert.Equal(t, model.RolloutFinished, stateAfterAPass(rollout.ID))
}
