package catalog

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/trellis-broker/trellis/internal/testenv/cost"
)

func TestEveryFormOfAFileLoadsTheSame(t *testing.T) {
	want, err := Load("")
	require.NoError(t, err)
	asJSON, err := yaml.YAMLToJSON([]byte(Builtin))
	require.NoError(t, err)
	plain, err := yaml.JSONToYAML(asJSON)
	require.NoError(t, err)
	for name, text := range map[string]string{
		"byte-order mark":        "\ufeff" + Builtin,
		"CRLF":                   strings.ReplaceAll(Builtin, "\n", "\r\n"),
		"document marks":         "---\n" + Builtin + "---\n# the end\n",
		"leading zeros":          strings.ReplaceAll(Builtin, "3600", "03600"),
		"no anchors or comments": string(plain),
		"JSON":                   "\ufeff" + string(asJSON),
	} {
		path := filepath.Join(t.TempDir(), "f")
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		got, err := Load(path)
		require.NoError(t, err, name)
		assert.Equal(t, want, got, name)
	}
}

var badFiles = map[string]string{
	"a:\n\tb: 2":            "f:2: is indented with a tab",
	"a: 1\nb:\u00a02\nc: 3": "f:2: has a no-break space",
	"```yaml\na: 1\n```":    "f:1: is a Markdown fence",
	"// mine\n{\n\"a\": 1}": "f:1: is not a comment here",
	strings.Replace(Builtin, "Binding: aws", "Binding: AWS", 1): `but aws has "aws", "aws" and "AWS"`,
	"":                                "f: the file is empty",
	"services: [null]":                "f:1: services[0]: must be an object, not null",
	"a: 1\n---\nb: 2":                 "f:2: a second document begins",
	"a: 1\n\tb: 2":                    "f:2: found a tab",
	"{\"a\": 1,\n\"a\": 2}":           `f:2: mapping key "a" already defined at line 1`,
	planWith("name: again"):           `f:13: mapping key "name" already defined at line 7`,
	planWith("regoins: [a]"):          `f:13: services[0].plans[0].regoins: is not a known key; did you mean "regions"?`,
	planWith("zoneCount: three"):      "f:13: services[0].plans[0].zoneCount: must be a whole number",
	planWith("zoneCount: .inf"):       "f:13: services[0].plans[0].zoneCount: must be a whole number",
	planWith("limits: {maxPools: 0}"): "f:13: services[0].plans[0].limits.maxPools: must be from 1",
	planWith("extensions: [null]"):    "f:13: services[0].plans[0].extensions[0]: must be an object",
	strings.Replace(Builtin, "{credentialsBinding: gcp}", "{}", 1):                       "account: needs exactly one of",
	strings.Replace(Builtin, "Binding: gcp}", "Binding: gcp, sharedPool: gcp}", 1):       "account: needs exactly one of",
	strings.Replace(Builtin, "Binding: gcp}", "Binding: gcp, clustersPerAccount: 5}", 1): "clustersPerAccount: is for a pool",
	strings.Replace(Builtin, "credentialsBinding: gcp", "dedicatedPool: a b", 1):         "label hyperscalerType",
	strings.Replace(Builtin, "credentialsBinding: aws", "sharedPool: aws", 1):            `but aws has "aws", "aws" and "pool aws/shared"`,
	strings.Replace(Builtin, "name: aws", "name: aws\n        upgrades: [trial]", 1):     "trial is a trial",
	planWith(minimalDefaults, "trial: {duration: 2 weeks}"):                              `f:14: services[0].plans[0].trial.duration: "2 weeks" must be a length of time`,
	planWith(minimalDefaults, "trial: {gracePeriod: 0d}"):                                "trial.gracePeriod: \"0d\" must be",
	planWith(defaultsWith("deletionProtection: true"), "trial: {}"):                      "deletionProtection: cannot be set in a trial",
	planWith("free: true"):                                                              "f:6: services[0].plans[0].defaults.region: is required",
	planWith(minimalDefaults, "zoneCount: 5"):                                           "f:14: services[0].plans[0].zoneCount: must be at most 4 on aws",
	planWith(minimalDefaults, "regions: [a, a]"):                                        `f:14: services[0].plans[0].regions[1]: "a" is used twice`,
	planWith(minimalDefaults, "fixed: [regoin]"):                                        `did you mean "region"?`,
	planWith(minimalDefaults, "upgrades: [gone]"):                                       `upgrades[0]: "gone" is not known`,
	planWith(minimalDefaults, "regions: [eu-west-2]"):                                   `f:13: services[0].plans[0].defaults.region: "eu-central-1" is not offered`,
	planWith(minimalDefaults, "bindings: {minSeconds: 60}"):                             "bindings: needs 600",
	planWith(minimalDefaults, "maintenanceInfo: {version: v1}"):                         "must be a semantic version",
	planWith(minimalDefaults, "extensions: [{type: acl, enabled: true}]"):               "acl is set through the parameter",
	planWith(defaultsWith("autoScalerMax: 999")):                                        "f:13: services[0].plans[0].defaults.autoScalerMax: must be from 1 to 300",
	planWith(defaultsWith("kubernetesVersion: latest")):                                 `defaults.kubernetesVersion: "latest" must be a version`,
	planWith(defaultsWith("kubernetesVersion: '1.34'"), "kubernetesVersions: ['1.35']"): `defaults.kubernetesVersion: "1.34" is not offered`,
	"x-a: &a\n  purpose: fun\n" + planWith(minimalDefaults, "<<: *a"):                   `f:2: services[0].plans[0].purpose: "fun" is not known`,
	"egressRanges: [192.0.2.1]\n" + planWith(minimalDefaults):                           `f:1: egressRanges[0]: "192.0.2.1" must be an address range`,
}

func TestAMistakeGivesItsLineAndCause(t *testing.T) {
	for text, want := range badFiles {
		_, err := Parse("f", []byte(text))
		assert.ErrorContains(t, err, want, text)
	}
}

func FuzzCatalog(f *testing.F) {
	f.Add(Builtin)
	f.Add(configurable)
	f.Add(planWith(minimalDefaults, policy))
	for keys := range badPatches {
		f.Add(planWith(minimalDefaults, keys))
	}
	for text := range badFiles {
		f.Add(text)
	}
	for _, file := range oversizedFiles {
		f.Add(file.text)
	}
	profiles := sampleProfiles()
	f.Fuzz(func(t *testing.T, text string) {
		var file *Catalog
		var err error
		// A few lines can stand for 200 plans, each of whose schemas is compiled.
		cost.Budget{CPU: 20 * time.Second, Bytes: 1 << 30}.Check(t, func() { file, err = Parse("f", []byte(text)) })
		if err != nil {
			require.Less(t, len(err.Error()), 64<<10)
			require.Regexp(t, "^f:", err.Error())
			return
		}
		if registry, err := NewRegistry(file, profiles); err == nil {
			for _, plan := range registry.Current().Plans {
				rendersOrRefuses(t, plan, "")
			}
		}
	})
}
