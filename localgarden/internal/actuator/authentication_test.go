package actuator

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestCheckAuthentication(t *testing.T) {
	const valid = `apiVersion: apiserver.config.k8s.io/v1beta1
kind: AuthenticationConfiguration
jwt:
  - issuer: {url: "https://issuer.test", audiences: [cluster]}
    claimMappings: {username: {claim: sub, prefix: ""}}
`
	assert.NoError(t, checkAuthentication([]byte(valid)))
	for want, config := range map[string]string{
		"nothing under config.yaml": "",
		"scheme must be https":      strings.Replace(valid, "https", "http", 1),
		"unknown field":             strings.Replace(valid, "audiences", "audience", 1),
		"disallowed":                strings.Replace(valid, "issuer.test", "kubernetes.default.svc", 1),
		"not an Authentication":     "apiVersion: apiserver.config.k8s.io/v1\nkind: AuthorizationConfiguration",
	} {
		assert.ErrorContains(t, checkAuthentication([]byte(config)), want)
	}
}
