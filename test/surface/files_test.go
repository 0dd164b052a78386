package surface

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/trellis-broker/trellis/internal/catalog"
)

func parseChartFile(t *testing.T, chart, name string) node {
	content, err := os.ReadFile(filepath.Join(repoRoot, "charts", chart, name))
	require.NoError(t, err)
	return parse(t, content)
}

// TestChartValues reads each chart's schema, since Helm refuses a value that is not in it.
func TestChartValues(t *testing.T) {
	t.Parallel()
	var names []string
	for _, chart := range []string{"trellis", "trellis-garden"} {
		schema := parseChartFile(t, chart, "values.schema.json")
		names = append(names, schemaPaths(chart+" ", schema, schema)...)
	}
	checkRecord(t, "chart-values", names)
}

func TestAlerts(t *testing.T) {
	t.Parallel()
	var names []string
	for _, group := range parseChartFile(t, "trellis", "monitoring/alerts.yaml").get("groups").items() {
		for _, rule := range group.get("rules").items() {
			names = append(names, rule.get("alert").text())
		}
	}
	checkRecord(t, "alerts", names)
}

func TestCatalogKeys(t *testing.T) {
	t.Parallel()
	checkRecord(t, "catalog-keys", typePaths("", reflect.TypeFor[catalog.Catalog]()))
}

// typePaths is valuePaths for the fields that a Go type has in JSON.
func typePaths(prefix string, of reflect.Type) []string {
	switch of.Kind() {
	case reflect.Pointer:
		return typePaths(prefix, of.Elem())
	case reflect.Slice:
		return typePaths(prefix+"[]", of.Elem())
	case reflect.Map:
		return typePaths(prefix+".*", of.Elem())
	case reflect.Struct:
		var paths []string
		for _, field := range reflect.VisibleFields(of) {
			key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if key != "" && key != "-" {
				paths = append(paths, prefix+"."+key)
				paths = append(paths, typePaths(prefix+"."+key, field.Type)...)
			}
		}
		return paths
	default:
		return nil
	}
}
