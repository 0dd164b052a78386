package model

import (
	"io/fs"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Status has exported fields because GORM needs them, so the compiler cannot enforce this.
func TestOnlyThisPackageChangesAStatus(t *testing.T) {
	assignment := regexp.MustCompile(`\.Status\.(Phase|Provisioned|LastError|Details)\b[\w.]*(, [\w.]+)* [-+|]?= |\.Status\.Conditions = .*model\.`)
	require.Regexp(t, assignment, "instance.Status.Details.Kyma = true")
	checked := 0
	root := os.DirFS("../..")
	for _, dir := range []string{"broker", "internal", "storage"} {
		err := fs.WalkDir(root, dir, func(name string, _ fs.DirEntry, err error) error {
			if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") || strings.HasPrefix(name, "internal/model/") {
				return err
			}
			source, err := fs.ReadFile(root, name)
			checked++
			assert.Empty(t, assignment.FindString(string(source)), "%s must call one of model's transitions", name)
			return err
		})
		require.NoError(t, err)
	}
	assert.Positive(t, checked)
}
