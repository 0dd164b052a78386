package doctor

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestCredentialsThatExpireWithinAWeekAreAWarning(t *testing.T) {
	const day = 24 * time.Hour
	check := passed("garden access", "it answers")
	assert.Equal(t, check, unlessExpiring(check, time.Time{}))
	assert.Equal(t, check, unlessExpiring(check, time.Now().Add(8*day)))
	assert.Equal(t, Warning, unlessExpiring(check, time.Now().Add(6*day)).Status)
}
