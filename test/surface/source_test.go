package surface

import (
	"go/ast"
	"go/parser"
	"go/token"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// inspectSource visits every syntax node of the product code under a directory.
func inspectSource(t *testing.T, dir string, visit func(ast.Node)) {
	paths, err := findFiles(".go", dir)
	require.NoError(t, err)
	for _, path := range paths {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		require.NoError(t, err)
		for node := range ast.Preorder(file) {
			visit(node)
		}
	}
}

// stringLiteral returns the value of a string literal, or "" for any other node.
func stringLiteral(node ast.Node) string {
	literal, ok := node.(*ast.BasicLit)
	if !ok || literal.Kind != token.STRING {
		return ""
	}
	value, _ := strconv.Unquote(literal.Value) // the parser has accepted it
	return value
}

var stepName = regexp.MustCompile(`^[A-Z][a-z]+(_[A-Z][A-Za-z]*)+$`)

// TestSteps takes every string in the source that looks like Wait_For_Shoot, and also records which of
// them --step-limit accepts.
func TestSteps(t *testing.T) {
	t.Parallel()
	var candidates []string
	inspectSource(t, "internal", func(node ast.Node) {
		if name := stringLiteral(node); stepName.MatchString(name) {
			candidates = append(candidates, name)
		}
	})
	accepted := func(name string) bool {
		return !strings.Contains(serveError(t, nil, "--step-limit", name+"=1h"), name)
	}
	require.False(t, accepted("No_Such_Step"))
	var names []string
	for _, name := range sortedSet(candidates) {
		names = append(names, name)
		if accepted(name) {
			names = append(names, name+" --step-limit")
		}
	}
	checkRecord(t, "steps", names)
}

// declaredMetrics finds the calls gauge, counter and histogram(name, help, ..., labels...). A scrape
// alone is not enough, because some series exist only while something is wrong.
func declaredMetrics(t *testing.T) []string {
	var names []string
	inspectSource(t, "internal/telemetry", func(node ast.Node) {
		call, ok := node.(*ast.CallExpr)
		if !ok || len(call.Args) < 2 {
			return
		}
		function, ok := call.Fun.(*ast.Ident)
		if !ok || !slices.Contains([]string{"gauge", "counter", "histogram"}, function.Name) {
			return
		}
		metric := "trellis_" + strings.TrimPrefix(stringLiteral(call.Args[0]), "trellis_")
		names = append(names, metric)
		for _, argument := range call.Args[2:] {
			if label := stringLiteral(argument); label != "" {
				names = append(names, metric+" "+label)
			}
		}
	})
	return names
}
