package storage_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/storage"
)

func TestAPollReadsTheLastStepWhateverItsTextHolds(t *testing.T) {
	onBoth(t, func(t *testing.T, d db) {
		_, op := d.seed("a")
		_, polled, err := d.Poll(t.Context(), "a", "")
		require.NoError(t, err)
		assert.Nil(t, polled.Current())

		const text = "\"},{\"name\":\"other\"}] \\ <&> \n \x00 ü 😀"
		last := model.StepRecord{
			Name: "Second", State: model.StepRetrying, Reason: model.ReasonDatabaseError, WaitingFor: "for " + text, Error: text,
		}
		op.Steps = []model.StepRecord{{Name: "First", State: model.StepDone, Error: text}, last}
		d.must(func(tx *storage.Tx) error { return tx.SaveOperation(op) })
		_, polled, err = d.Poll(t.Context(), "a", "")
		require.NoError(t, err)
		assert.Equal(t, &last, polled.Current())
	})
}
