package catalog

import (
	_ "embed"

	"github.com/trellis-broker/trellis/internal/smallfile"
	"github.com/trellis-broker/trellis/internal/yamlfile"
)

// Builtin is the text of the catalog that is used when the operator names none.
//
//go:embed builtin.yaml
var Builtin string

// Inside a plan's patch, null removes a value.
var fileFormat = yamlfile.Format[Catalog]{IfEmpty: "`trellis catalog default` prints one to start from", NullsUnder: "shoot"}

// Load reads and checks a catalog file, or the built-in catalog if path is empty.
func Load(path string) (*Catalog, error) {
	if path == "" {
		return Parse("the built-in catalog", []byte(Builtin))
	}
	text, err := smallfile.ReadText(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, text)
}

// Parse reads a catalog in YAML or JSON. Its error has a line, name:number: cause, for each problem.
func Parse(name string, text []byte) (*Catalog, error) {
	return fileFormat.Parse(name, text, (*Catalog).defaultAndValidate)
}
