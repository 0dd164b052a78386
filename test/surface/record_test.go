package surface

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var addNames = flag.Bool("record", false, "add the current names to the record in testdata")

// record is the path of a file of released names.
type record string

func recordOf(kind string) record { return record(filepath.Join("testdata", kind+".txt")) }

func (r record) names() ([]string, error) {
	content, err := os.ReadFile(string(r))
	if err != nil {
		return nil, err
	}
	return strings.FieldsFunc(string(content), func(c rune) bool { return c == '\n' || c == '\r' }), nil
}

// missing returns the recorded names that are not among the current ones.
func (r record) missing(current []string) ([]string, error) {
	recorded, err := r.names()
	if err != nil {
		return nil, err
	}
	if len(recorded) == 0 {
		return nil, fmt.Errorf("%s is empty", r)
	}
	return slices.DeleteFunc(recorded, func(name string) bool { return slices.Contains(current, name) }), nil
}

// add writes the recorded and the current names, sorted.
func (r record) add(current []string) error {
	recorded, err := r.names()
	if err != nil && !os.IsNotExist(err) {
		return err
	}
	return os.WriteFile(string(r), []byte(strings.Join(sortedSet(slices.Concat(recorded, current)), "\n")+"\n"), 0o644)
}

func sortedSet(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }

// checkRecord fails the test if a released name of this kind is not among the current ones.
func checkRecord(t *testing.T, kind string, current []string) {
	t.Helper()
	released := recordOf(kind)
	if *addNames {
		require.NoError(t, released.add(current))
	}
	missing, err := released.missing(current)
	require.NoError(t, err)
	if len(missing) > 0 {
		t.Errorf("these names in %s have been released and are missing; restore them:\n  %s",
			released, strings.Join(missing, "\n  "))
	}
}

func TestARemovedNameIsReportedAndANewOneIsNot(t *testing.T) {
	t.Parallel()
	released := record(filepath.Join(t.TempDir(), "names.txt"))
	require.NoError(t, released.add([]string{"serve --listen", "serve"}))

	missing, err := released.missing([]string{"serve", "serve --listen", "serve --port"})
	require.NoError(t, err)
	assert.Empty(t, missing)

	missing, err = released.missing([]string{"serve", "serve --listen-on"})
	require.NoError(t, err)
	assert.Equal(t, []string{"serve --listen"}, missing)
}

func TestRecordingNeverRemovesAName(t *testing.T) {
	t.Parallel()
	released := record(filepath.Join(t.TempDir(), "names.txt"))
	require.NoError(t, released.add([]string{"c", "b"}))
	require.NoError(t, released.add([]string{"c", "a"}))

	names, err := released.names()
	require.NoError(t, err)
	assert.Equal(t, []string{"a", "b", "c"}, names)
}

func TestALostOrEmptyRecordIsAnError(t *testing.T) {
	t.Parallel()
	released := record(filepath.Join(t.TempDir(), "names.txt"))
	_, err := released.missing([]string{"a"})
	require.ErrorIs(t, err, os.ErrNotExist)

	require.NoError(t, released.add(nil))
	_, err = released.missing([]string{"a"})
	assert.Error(t, err)
}
