package schema

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
)

// Limits bounds a JSON document before anything decodes it. A zero Values or Text means no limit.
type Limits struct {
	// Depth is how many objects and lists may be nested.
	Depth int
	// Values counts every object, list, string, number, boolean and null.
	Values int
	// Text is the most bytes in a string. It does not apply under the top-level key TextExcept.
	Text       int
	TextExcept string
}

// RequestLimits returns the limits on the body of a request. A request that fills every list and map of a
// built-in plan has about 4,000 values.
func RequestLimits() Limits { return Limits{Depth: 32, Values: 5000} }

// CheckJSON is Limits.Check with a limit only on nesting.
func CheckJSON(encoded []byte, maxDepth int) error { return Limits{Depth: maxDepth}.Check(encoded) }

// Check rejects a duplicate key, text after the value, and a document beyond the limits. It stops at the first.
// Its error has no subject ("is not valid JSON"), so the caller puts the document's name before it.
func (l Limits) Check(encoded []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(encoded))
	decoder.UseNumber()
	scan := scanner{limits: l, decoder: decoder}
	if err := scan.value(); err != nil {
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

// scanner reads a document token by token.
type scanner struct {
	limits  Limits
	decoder *json.Decoder
	// path leads to the value that is being read, and values counts those read so far.
	path   []string
	values int
}

func (s *scanner) value() error {
	token, err := s.decoder.Token()
	if err != nil {
		return err
	}
	s.values++
	if s.limits.Values > 0 && s.values > s.limits.Values {
		parent := Problem{Path: s.path[:len(s.path)-1]}.Field()
		return fmt.Errorf("has more than %d JSON values, which is the limit; it was reached in %s",
			s.limits.Values, cmp.Or(parent, "the top level"))
	}
	switch token := token.(type) {
	case json.Delim:
		return s.entries(token == '{')
	case string:
		exempt := len(s.path) > 0 && s.path[0] == s.limits.TextExcept
		if s.limits.Text > 0 && len(token) > s.limits.Text && !exempt {
			return fmt.Errorf("has %d bytes in %s; the limit is %d", len(token), Problem{Path: s.path}.Field(), s.limits.Text)
		}
	}
	return nil
}

// entries reads the rest of an object or a list.
func (s *scanner) entries(isObject bool) error {
	if len(s.path) == s.limits.Depth {
		return fmt.Errorf("is nested deeper than %d levels; flatten it", s.limits.Depth)
	}
	keys := map[string]bool{}
	for i := 0; s.decoder.More(); i++ {
		step := strconv.Itoa(i)
		if isObject {
			token, err := s.decoder.Token()
			if err != nil {
				return err
			}
			step, _ = token.(string)
			if keys[step] {
				return fmt.Errorf("has the key %s twice in one object; give it once", Quote(step))
			}
			keys[step] = true
		}
		s.path = append(s.path, step)
		if err := s.value(); err != nil {
			return err
		}
		s.path = s.path[:len(s.path)-1]
	}
	_, err := s.decoder.Token()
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
