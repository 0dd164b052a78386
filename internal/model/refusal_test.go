package model

import (
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEachRefusalHasItsOwnCodeAndAMeaning(t *testing.T) {
	seen := map[Reason]bool{}
	require.NotEmpty(t, Refusals())
	for _, refusal := range Refusals() {
		assert.Regexp(t, `^[A-Z][A-Za-z]+$`, refusal.Reason)
		assert.False(t, seen[refusal.Reason], "%s is declared twice", refusal.Reason)
		assert.Regexp(t, `^[A-Z].*\.$`, refusal.Meaning, refusal.Reason)
		assert.Equal(t, refusal.Class, (&RefusalError{Reason: refusal.Reason}).Class())
		seen[refusal.Reason] = true
	}
}

func TestRefusalReasonSeesThroughWrapping(t *testing.T) {
	refusal := Refuse(RefusedQuotaExceeded, "the limit is %d", 2)
	assert.EqualError(t, refusal, "the limit is 2")
	assert.Equal(t, RefusedQuotaExceeded, RefusalReason(fmt.Errorf("retry: %w", refusal)))
	assert.Empty(t, RefusalReason(errors.New("the limit is 2")))
}
