package model

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestShorteningKeepsBothEndsAndLeavesStorableText(t *testing.T) {
	assert.Equal(t, "short", Shorten("sho\x00rt", 10))
	for limit := 30; limit < 40; limit++ {
		short := Shorten("start "+strings.Repeat("€", 1000)+" end", limit)
		assert.Regexp(t, `^start €+ … €+ end$`, short)
		assert.LessOrEqual(t, len(short), limit)
		assert.Equal(t, short, Shorten(short, limit))
	}
}

func TestALongRefusalKeepsItsReasonAndItsAdvice(t *testing.T) {
	err := Refuse(RefusedInstanceNotFound, "there is no %q; check the id", strings.Repeat("x", 60_000))
	assert.Equal(t, RefusedInstanceNotFound, RefusalReason(err))
	assert.LessOrEqual(t, len(err.Error()), maxRefusal)
	assert.True(t, strings.HasSuffix(err.Error(), "; check the id"))
}
