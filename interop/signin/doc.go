// Package signin tests that people and platforms get in with an OIDC issuer and a kubelogin that Trellis did not write.
package signin
