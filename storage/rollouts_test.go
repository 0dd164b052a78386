package storage_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/testenv"
	"github.com/trellis-broker/trellis/storage"
	"github.com/trellis-broker/trellis/test/harness"
)

func TestARolloutsReasonCodesAreStoredAndNeverOutliveTheirMessages(t *testing.T) {
	t.Parallel()
	testenv.Databases(t, func(t *testing.T, url string) {
		d := open(t, url)
		instance, _ := d.seed("one")
		rollout := &model.Rollout{ID: "r", State: model.RolloutRunning}
		target := &model.Target{RolloutID: rollout.ID, RuntimeID: instance.RuntimeID, State: model.TargetPending}
		storedCodes := func() []model.Reason {
			stored, err := d.Rollout(t.Context(), rollout.ID)
			require.NoError(t, err)
			targets, err := d.Targets(t.Context(), rollout.ID, "", -1)
			require.NoError(t, err)
			return []model.Reason{stored.ReasonCode(), targets[0].ReasonCode()}
		}

		d.must(func(tx *storage.Tx) error { return tx.CreateRollout(rollout, []*model.Target{target}) })
		rollout.SetReason(model.ReasonCanaryFailed, "a canary failed")
		target.SetReason(model.ReasonOutsideWindow, "it waits")
		d.must(func(tx *storage.Tx) error { return errors.Join(tx.SaveRollout(rollout), tx.SaveTarget(target)) })
		assert.Equal(t, []model.Reason{model.ReasonCanaryFailed, model.ReasonOutsideWindow}, storedCodes())

		d.must(func(tx *storage.Tx) error {
			return tx.MoveTargetsWithReason("r", model.TargetPending, model.TargetSkipped, model.ReasonRolloutCancelled, "cancelled")
		})
		assert.Equal(t, []model.Reason{model.ReasonCanaryFailed, model.ReasonRolloutCancelled}, storedCodes())

		// The previous release writes the messages alone.
		database := harness.OpenDatabase(t, url)
		for _, statement := range []string{"UPDATE rollouts SET reason = 'lunch'", "UPDATE targets SET detail = 'another'"} {
			_, err := database.ExecContext(t.Context(), statement)
			require.NoError(t, err)
		}
		assert.Equal(t, []model.Reason{"", ""}, storedCodes())
	})
}
