package schema

import (
	"encoding/json"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/texttheater/golang-levenshtein/levenshtein"
)

func TestCheck(t *testing.T) {
	tags := List("", Text("", 3).Matching(`^[a-z]*$`, "lower case"), 2)
	tags.MinItems = 1
	document, err := Compile(Object("").
		With("size", Between("", 1, 5)).
		With("colour", Choice("", "green", "blue", "green")).
		With("on", Flag("")).
		With("tags", tags).
		With("inner", Object("").With("key", Text("", 9)).Require("key")).
		With("own", &Schema{Verbatim: json.RawMessage(`{"additionalProperties":false,"properties":{"mode":{}},"allOf":[{"required":["mode"]}]}`)}))
	require.NoError(t, err)
	for given, want := range map[string]string{
		`{"size":3.0}`:           "",
		`{"size":6}`:             "size: must be from 1 to 5",
		`{"size":1.5}`:           "size: must be a whole number",
		`{"size":"3"}`:           "size: must be a whole number, without quotes",
		`{"size":1e999}`:         "with a number that is too large",
		`{"on":null}`:            "on: must be true or false, not null",
		`{"colour":1}`:           "colour: must be a string; put it in quotes",
		`{"colour":"GREN"}`:      `colour: "GREN" is not offered; did you mean "green"? Allowed: green, blue`,
		`{"colour":"magenta"}`:   `colour: "magenta" is not offered; allowed: green, blue`,
		`{"tags":"a"}`:           "tags: must be a list, not a string",
		`{"tags":[]}`:            "tags: must not be empty",
		`{"tags":["a","a"]}`:     "tags: entries 0 and 1 are the same; give each once",
		`{"tags":["a","b","c"]}`: "tags: has 3 entries; the limit is 2",
		`{"tags":["A","long"]}`:  "tags[0]: \"A\" must be lower case\ntags[1]: has 4 characters; the limit is 3",
		`{"inner":{"\n":1}}`:     "inner.\"\\n\": is not a known key; allowed: key\ninner.key: is required",
		`{"own":{"mod":1}}`:      "own.mod: is not a known key; did you mean \"mode\"? Allowed: mode\nown.mode: is required",
	} {
		assert.Equal(t, want, document.Check(json.RawMessage(given)).String(), given)
	}
}

func TestEachProblemHasACode(t *testing.T) {
	document, err := Compile(Object("").
		With("colour", Choice("", "green")).
		With("sizes", List("", Between("", 1, 5), 3)).
		With("inner", Object("").With("key", Flag("")).Require("key")))
	require.NoError(t, err)
	for given, want := range map[string]Code{
		`{"colour":"red"}`: NotSupported,
		`{"color":"red"}`:  UnknownKey,
		`{"sizes":[6]}`:    Invalid,
		`{"sizes":[1,1]}`:  Duplicate,
		`{"inner":{}}`:     Required,
	} {
		problems := document.Check(json.RawMessage(given))
		require.Len(t, problems, 1, given)
		assert.Equal(t, want, problems[0].Code, given)
	}
}

func TestAnAnswerStaysWithinWhatCloudControllerStores(t *testing.T) {
	var problems Problems
	for i := range 1000 {
		problems.Add(Invalid, []string{strconv.Itoa(i) + strings.Repeat("k", 500)}, "%s", strings.Repeat("wrong ", 5000))
	}
	assert.Less(t, len(problems.String()), 10000)
	assert.Regexp(t, `\nand \d+ more$`, problems.String())
}

func TestCheckJSON(t *testing.T) {
	require.NoError(t, CheckJSON([]byte(`{"a":{"a":1},"b":[1]}`), 2))
	for given, want := range map[string]string{
		`{"a":1,"\u0061":2}`: `the key "a" twice`,
		`{} {}`:              "text after",
		`[[[]]]`:             "deeper than 2",
		`{"a":`:              "ends too early",
		"{\n\"a\":x}":        "line 2",
	} {
		assert.ErrorContains(t, CheckJSON([]byte(given), 2), want, given)
	}
}

func TestOperatorsSchemasMustSuitCloudController(t *testing.T) {
	require.NoError(t, CheckVerbatim(json.RawMessage(`{"type":"object","additionalProperties":false}`)))
	for _, given := range []string{
		`true`, `{"required":[]}`, `{"properties":{"a":true}}`, `{"minimum":1,"exclusiveMinimum":1}`,
		`{"$ref":"#"}`, `{"$schema":"x"}`, `{"pattern":"("}`,
	} {
		require.Error(t, CheckVerbatim(json.RawMessage(given)), given)
	}
	_, err := Compile(Object(strings.Repeat("a", maxPublished)))
	assert.ErrorContains(t, err, "less than 64 KiB")
}

func TestLimitsNameWhereTheyAreReached(t *testing.T) {
	limits := Limits{Depth: 3, Values: 5, Text: 3, TextExcept: "free"}
	require.NoError(t, limits.Check([]byte(`{"a":["abc",2],"free":"abcd"}`)))
	assert.ErrorContains(t, limits.Check([]byte(`{"a":{"b":[1,2,3]}}`)), "5 JSON values, which is the limit; it was reached in a.b")
	assert.ErrorContains(t, limits.Check([]byte(`{"a":["abcd"]}`)), "has 4 bytes in a[0]; the limit is 3")
}

func TestTheCheapBoundNeverExceedsTheEditDistance(t *testing.T) {
	words := []string{"", "m6i.large", "m6i.xlarge", "M6I.LARGE", "egral.i6m", "größe", "grösse", "ö", "v"}
	for _, word := range words {
		typed := []rune(strings.ToLower(word))
		for _, candidate := range words {
			exact := levenshtein.DistanceForStrings(typed, []rune(strings.ToLower(candidate)), levenshtein.DefaultOptionsWithSub)
			assert.LessOrEqual(t, leastDistance(typed, candidate), exact, "%q and %q", word, candidate)
		}
	}
}
