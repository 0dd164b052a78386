package reference

import (
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trellis-broker/trellis/internal/catalog"
)

var update = flag.Bool("update", false, "rewrite the generated pages in docs")

const repositoryRoot = "../.."

var repository = os.DirFS(repositoryRoot)

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := fs.ReadFile(repository, path)
	require.NoError(t, err)
	return string(text)
}

func TestReferencePagesAreCurrent(t *testing.T) {
	pages, err := Pages(repository)
	require.NoError(t, err)
	for path, text := range pages {
		if *update {
			require.NoError(t, os.WriteFile(filepath.Join(repositoryRoot, path), []byte(text), 0o600))
		}
		assert.Equal(t, text, read(t, path), "%s is stale; run %s", path, updateCommand)
	}
}

// The secrets are listed by hand in the help of serve, so compare that list with the released variables.
func TestPagesMentionEveryReleasedVariable(t *testing.T) {
	text := read(t, "docs/reference/commands.md") + read(t, "docs/reference/settings.md")
	mentioned := regexp.MustCompile(`TRELLIS_\w+`).FindAllString(text, -1)

	var missing []string
	for line := range strings.Lines(read(t, "test/surface/testdata/variables.txt")) {
		if strings.Contains(line, "trellis completion") {
			continue // Cobra adds that command when the program runs.
		}
		variable := strings.TrimSuffix(strings.Fields(line)[0], "_FILE")
		if !slices.Contains(mentioned, variable) {
			missing = append(missing, variable)
		}
	}
	assert.Empty(t, missing)
}

func TestAnAlertNeedsARunbook(t *testing.T) {
	files := fstest.MapFS{rulesFile: {Data: []byte("groups: [{rules: [{alert: TrellisSilent, expr: up}]}]")}}
	_, err := readAlerts(files)
	assert.ErrorContains(t, err, "TrellisSilent needs a description")
}

func TestCatalogExampleIsValidAndShowsEveryKey(t *testing.T) {
	_, example, _ := strings.Cut(read(t, "docs/operating/catalog.md"), "```yaml\n")
	example, _, _ = strings.Cut(example, "```")
	_, err := catalog.Parse("the example in docs/operating/catalog.md", []byte(example))
	require.NoError(t, err)

	for path := range strings.FieldsSeq(read(t, "test/surface/testdata/catalog-keys.txt")) {
		key := path[strings.LastIndex(path, ".")+1:]
		assert.Regexp(t, `\b`+key+`\b`, example)
	}
}
