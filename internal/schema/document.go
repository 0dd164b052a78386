package schema

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

const (
	draft04 = "http://json-schema.org/draft-04/schema#"
	// maxPublished is the size from which Cloud Controller refuses a schema, and with it the whole catalog.
	maxPublished = 64 << 10
	// longEnum is the length from which a list of choices may be left unpublished to stay below maxPublished.
	longEnum = 50
)

// Document is a schema that is ready to be published and to check values against.
type Document struct {
	*Schema
	compiled  *jsonschema.Schema
	published json.RawMessage
}

// Compile checks that root is valid draft-04 that refers to nothing outside itself.
func Compile(root *Schema) (*Document, error) {
	root.Draft = draft04
	encoded, err := json.Marshal(root)
	if err != nil {
		return nil, err
	}
	validated, err := json.Marshal(root.mapped(dropSizeChecks))
	if err != nil {
		return nil, err
	}
	compiled, err := compile(validated)
	if err != nil {
		return nil, err
	}
	d := &Document{Schema: root, compiled: compiled, published: encoded}
	// Validation always uses the whole schema. Only the published copy loses detail until it fits.
	for _, shrink := range []func(*Schema){dropEnumNames, dropLongEnums} {
		if len(d.published) < maxPublished {
			break
		}
		root = root.mapped(shrink)
		d.published, err = json.Marshal(root)
		if err != nil {
			return nil, err
		}
	}
	if len(d.published) >= maxPublished {
		return nil, fmt.Errorf("the schema has %d bytes, and Cloud Foundry takes less than 64 KiB", len(d.published))
	}
	return d, nil
}

// Published returns the schema for the catalog.
func (d *Document) Published() json.RawMessage { return d.published }

func compile(encoded []byte) (*jsonschema.Schema, error) {
	var source any
	if err := json.Unmarshal(encoded, &source); err != nil {
		return nil, err
	}
	compiler := jsonschema.NewCompiler()
	compiler.DefaultDraft(jsonschema.Draft4)
	compiler.UseLoader(jsonschema.SchemeURLLoader{}) // an empty loader, so that no $ref is ever fetched
	if err := compiler.AddResource("urn:schema", source); err != nil {
		return nil, err
	}
	compiled, err := compiler.Compile("urn:schema")
	if err != nil {
		return nil, errors.New(strings.Join(strings.Fields(err.Error()), " "))
	}
	return compiled, nil
}

func dropEnumNames(s *Schema) { s.EnumNames = nil }

func dropLongEnums(s *Schema) {
	if len(s.Enum) >= longEnum {
		s.Enum = nil
	}
}

// mapped returns a deep copy in which change has been applied to every schema.
func (s *Schema) mapped(change func(*Schema)) *Schema {
	if s == nil {
		return nil
	}
	clone := *s
	clone.Items = s.Items.mapped(change)
	clone.Values = s.Values.mapped(change)
	if s.Properties != nil {
		clone.Properties = make(map[string]*Schema, len(s.Properties))
		clone.Order = slices.Clone(s.Order)
		for name, property := range s.Properties {
			clone.Properties[name] = property.mapped(change)
		}
	}
	change(&clone)
	return &clone
}
