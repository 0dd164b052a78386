// Command codegen runs oapi-codegen on the admin API's OpenAPI file. `make generate` runs it in internal/adminapi.
package main

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"strconv"

	"go.yaml.in/yaml/v3"
)

// targets pairs each oapi-codegen configuration with the file that it generates.
var targets = []struct{ config, output string }{
	{"codegen/client.yaml", "api.gen.go"},
	{"codegen/server.yaml", "server/routes.gen.go"},
}

func main() {
	generator := flag.String("oapi-codegen", "oapi-codegen", "the oapi-codegen program")
	check := flag.Bool("check", false, "write nothing, and fail if a generated file is stale")
	flag.Parse()
	if err := run(*generator, *check); err != nil {
		fmt.Fprintln(os.Stderr, "codegen:", err)
		os.Exit(1)
	}
}

func run(generator string, check bool) error {
	spec, err := os.CreateTemp("", "openapi-*.yaml")
	if err != nil {
		return err
	}
	defer os.Remove(spec.Name())
	defer spec.Close()
	if err := writeOrdered(spec, "openapi.yaml"); err != nil {
		return fmt.Errorf("openapi.yaml: %w", err)
	}
	for _, target := range targets {
		command := exec.Command(generator, "-config", target.config, spec.Name())
		command.Stderr = os.Stderr
		code, err := command.Output()
		if err != nil {
			return fmt.Errorf("generating %s: %w", target.output, err)
		}
		if check {
			err = compare(target.output, code)
		} else {
			err = os.WriteFile(target.output, code, 0o644) //nolint:gosec // source code is no secret
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func compare(path string, want []byte) error {
	got, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if !bytes.Equal(got, want) {
		return fmt.Errorf("internal/adminapi/%s is stale; run `make generate`", path)
	}
	return nil
}

// writeOrdered copies an OpenAPI file and adds x-order to every property. Without it oapi-codegen
// sorts struct fields by name, and replies would not list their fields in the order of the file.
func writeOrdered(to *os.File, path string) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var document yaml.Node
	if err := yaml.Unmarshal(content, &document); err != nil {
		return err
	}
	numberProperties(&document)
	return yaml.NewEncoder(to).Encode(&document)
}

// numberProperties walks a YAML tree. The content of a mapping node alternates between keys and values.
func numberProperties(node *yaml.Node) {
	for i, child := range node.Content {
		numberProperties(child)
		isProperties := node.Kind == yaml.MappingNode && i%2 == 1 && node.Content[i-1].Value == "properties"
		if !isProperties {
			continue
		}
		for position := range len(child.Content) / 2 {
			property := child.Content[2*position+1]
			property.Content = append(property.Content, scalar("x-order"), scalar(strconv.Itoa(position)))
		}
	}
}

func scalar(value string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Value: value}
}
