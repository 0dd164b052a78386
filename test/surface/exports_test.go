package surface

import (
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestExportedGoNames(t *testing.T) {
	t.Parallel()
	packages := []string{"broker", "storage", "migrations", "charts"}
	_, err := buildProgram() // it compiles the packages, and tells the test cache about their files
	require.NoError(t, err)

	compiled := importer.ForCompiler(token.NewFileSet(), "gc", openExportData)
	var names []string
	for _, name := range packages {
		pkg, err := compiled.Import(module + "/" + name)
		require.NoError(t, err)
		names = append(names, exportedNames(pkg)...)
	}
	checkRecord(t, "go-names", names)
}

func openExportData(importPath string) (io.ReadCloser, error) {
	path, err := exec.Command("go", "list", "-export", "-f", "{{.Export}}", importPath).Output()
	if err != nil {
		return nil, err
	}
	return os.Open(strings.TrimSpace(string(path)))
}

func exportedNames(pkg *types.Package) []string {
	var names []string
	for _, name := range pkg.Scope().Names() {
		object := pkg.Scope().Lookup(name)
		if !object.Exported() {
			continue
		}
		qualified := pkg.Name() + "." + name
		names = append(names, qualified)
		if _, isType := object.(*types.TypeName); isType {
			for _, member := range members(object.Type()) {
				names = append(names, qualified+"."+member)
			}
		}
	}
	return names
}

// members returns the exported methods and fields of a type, promoted ones included.
func members(of types.Type) []string {
	receiver := of
	if !types.IsInterface(of) {
		receiver = types.NewPointer(of)
	}
	var names []string
	for method := range types.NewMethodSet(receiver).Methods() {
		if method.Obj().Exported() {
			names = append(names, method.Obj().Name())
		}
	}
	return append(names, fields(of)...)
}

func fields(of types.Type) []string {
	if pointer, ok := of.Underlying().(*types.Pointer); ok {
		of = pointer.Elem()
	}
	structure, ok := of.Underlying().(*types.Struct)
	if !ok {
		return nil
	}
	var names []string
	for field := range structure.Fields() {
		if field.Exported() {
			names = append(names, field.Name())
		}
		if field.Embedded() {
			names = append(names, fields(field.Type())...)
		}
	}
	return names
}
