package keyring

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func ring(t *testing.T, list string) *Keyring {
	parsed, err := Parse(list)
	require.NoError(t, err)
	return parsed
}

func TestTheFirstKeyEncryptsAndEveryKeyDecrypts(t *testing.T) {
	older, newer := Generate("old"), Generate("new")
	name, sealed := ring(t, older).Seal([]byte("secret"), "row")
	assert.NotContains(t, string(sealed), "secret")

	both := ring(t, newer+", "+older)
	opened, err := both.Open(name, sealed, "row")
	require.NoError(t, err)
	assert.Equal(t, "secret", string(opened))
	name, _ = both.Seal(nil, "row")
	assert.Equal(t, "new", name)

	_, err = both.Open("old", sealed, "another row")
	assert.Error(t, err)
	_, err = ring(t, newer).Open("old", sealed, "row")
	assert.ErrorContains(t, err, `key "old", which TRELLIS_ENCRYPTION_KEYS lacks`)
	_, err = ring(t, Generate("old")).Open("old", sealed, "row")
	assert.ErrorContains(t, err, "is not the one that encrypted it")
	_, err = Parse(older + "," + Generate("old"))
	assert.ErrorContains(t, err, "given twice")
}
