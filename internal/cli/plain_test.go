package cli

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"
)

func TestEveryFormatShowsHiddenCharactersAndKeepsTheirValue(t *testing.T) {
	t.Parallel()
	for _, text := range []string{
		"\x1b[2J", "a\x7fb", "a\u009b2Jb", "a\u0085b", "a\u202eb", "a\u2066b\nsecond line\n", "a\u2028b", "a\tb\r", "\ufeffa",
		"tag \U000e0041", "\\\u202e", `'"` + "\u200b", strings.Repeat("long \u202e ", 40), "żółć 😀", "yes",
	} {
		value := map[string][]string{text: {text, "on", "1.30"}}
		for _, format := range []string{"table", "json", "yaml"} {
			var out strings.Builder
			require.NoError(t, show(&out, format, value, func(t table) { t.grid([]string{"TEXT"}, [][]string{{text}}) }), "%q", text)
			assert.False(t, strings.ContainsFunc(out.String(), hidden), "%s: %q", format, out.String())
			switch format {
			case "table":
				assert.Equal(t, 3, strings.Count(out.String(), "\n"), "%q", out.String())
			case "json":
				assert.Equal(t, value, decoded[map[string][]string](t, out.String()))
			default:
				var read map[string][]string
				require.NoError(t, yaml.Unmarshal([]byte(out.String()), &read))
				assert.Equal(t, value, read)
			}
		}
	}
}

func TestNoCommandPassesOnGardenersControls(t *testing.T) {
	t.Parallel()
	d := newFixture(t)
	const id = "a\u009b2J\u202e"
	op, shoot := d.held(id)
	d.fail(shoot, "quota \u202e\u009b2J\x7f")
	d.Ends(id, "failed")
	d.run("operations", "pause", "--reason", id)
	for _, command := range []string{"runtimes list", "runtimes get " + id, "runtimes summary", "operations list", "operations get " + op, "events"} {
		for _, format := range []string{"table", "json", "yaml"} {
			output := d.run(strings.Split(command+" -o "+format, " ")...)
			assert.Contains(t, strings.ToLower(output), `\u202e`, command)
			assert.False(t, strings.ContainsFunc(output, hidden), "%s: %q", command, output)
		}
	}
}
