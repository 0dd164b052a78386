package schema

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// CheckJSON rejects a duplicate key, text after the value, and nesting beyond maxDepth.
// Its error has no subject ("is not valid JSON"), so the caller puts the document's name before it.
func CheckJSON(encoded []byte, maxDepth int) error {
	decoder := json.NewDecoder(bytes.NewReader(encoded))
	decoder.UseNumber()
	if err := checkValue(decoder, maxDepth, maxDepth); err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			line := 1 + bytes.Count(encoded[:decoder.InputOffset()], []byte("\n"))
			return fmt.Errorf("is not valid JSON near line %d: %w", line, syntax)
		}
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return errors.New("is not valid JSON: it ends too early")
		}
		return err
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return errors.New("has text after its JSON value; send one value")
	}
	return nil
}

func checkValue(decoder *json.Decoder, depthLeft, maxDepth int) error {
	token, err := decoder.Token()
	opening, nested := token.(json.Delim)
	if err != nil || !nested {
		return err
	}
	if depthLeft == 0 {
		return fmt.Errorf("is nested deeper than %d levels; flatten it", maxDepth)
	}
	keys := map[string]bool{}
	for decoder.More() {
		if opening == '{' {
			token, err := decoder.Token()
			if err != nil {
				return err
			}
			key, _ := token.(string)
			if keys[key] {
				return fmt.Errorf("has the key %s twice in one object; give it once", Quote(key))
			}
			keys[key] = true
		}
		if err := checkValue(decoder, depthLeft-1, maxDepth); err != nil {
			return err
		}
	}
	_, err = decoder.Token()
	return err
}

// Decode is json.Unmarshal for a value that has passed Check. Like Check, it accepts 3.0 as a whole number.
func Decode[T any](encoded json.RawMessage, into *T) error {
	var value any
	if err := json.Unmarshal(encoded, &value); err != nil {
		return err
	}
	normal, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return json.Unmarshal(normal, into)
}
