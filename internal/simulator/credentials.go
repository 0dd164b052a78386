package simulator

import (
	"crypto/rand"
	"fmt"
	"strconv"
	"strings"
	"time"

	authentication "github.com/gardener/gardener/pkg/apis/authentication/v1alpha1"
	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/trellis-broker/trellis/internal/simulator/kubeapi"
)

// The lifetimes of credentials, in seconds, as on API servers with default flags.
const (
	minLifetime           = 10 * 60
	defaultLifetime       = 60 * 60
	maxKubeconfigLifetime = 24 * 60 * 60
	maxTokenLifetime      = 1 << 32
)

// kubeconfigIssuer issues admin kubeconfigs. Its value is their longest lifetime, in seconds.
type kubeconfigIssuer int64

func (limit kubeconfigIssuer) issue(object kubeapi.Object, body []byte) (runtime.Object, error) {
	shoot := object.(*gardener.Shoot)
	request := &authentication.AdminKubeconfigRequest{}
	if err := kubeapi.Decode(body, request); err != nil {
		return nil, err
	}
	seconds, expiry, err := lifetime(shoot, request.Spec.ExpirationSeconds, int64(limit))
	if err != nil {
		return nil, err
	}
	addresses := shoot.Status.AdvertisedAddresses
	if len(addresses) == 0 {
		return nil, kubeapi.Invalid(shoot, field.Invalid(field.NewPath("status", "status"), addresses,
			"no suitable advertised address for kube-apiserver found in .status.advertisedAddresses"))
	}
	request.SetGroupVersionKind(authentication.SchemeGroupVersion.WithKind("AdminKubeconfigRequest"))
	request.Spec.ExpirationSeconds = &seconds
	name := shoot.Namespace + "--" + shoot.Name + "-" + addresses[0].Name
	request.Status = authentication.AdminKubeconfigRequestStatus{
		Kubeconfig:          kubeconfig(name, addresses[0].URL, expiry.Time),
		ExpirationTimestamp: expiry,
	}
	return request, nil
}

func issueToken(account kubeapi.Object, body []byte) (runtime.Object, error) {
	request := &authenticationv1.TokenRequest{}
	if err := kubeapi.Decode(body, request); err != nil {
		return nil, err
	}
	seconds, expiry, err := lifetime(account, request.Spec.ExpirationSeconds, maxTokenLifetime)
	if err != nil {
		return nil, err
	}
	request.SetGroupVersionKind(authenticationv1.SchemeGroupVersion.WithKind("TokenRequest"))
	request.Spec.ExpirationSeconds = &seconds
	request.Status = authenticationv1.TokenRequestStatus{Token: newToken(), ExpirationTimestamp: expiry}
	return request, nil
}

func lifetime(owner kubeapi.Object, wanted *int64, limit int64) (seconds int64, expiry metav1.Time, err error) {
	seconds = defaultLifetime
	if wanted != nil {
		seconds = *wanted
	}
	if seconds < minLifetime {
		err = kubeapi.Invalid(owner, field.Invalid(field.NewPath("spec", "expirationSeconds"), seconds,
			"may not specify a duration less than 10 minutes"))
	}
	seconds = min(seconds, limit)
	return seconds, metav1.NewTime(time.Now().Add(time.Duration(seconds) * time.Second)), err
}

func newToken() string { return "simulated-" + rand.Text() }

// kubeconfig fills in a template, because clientcmd's encoder would take longer than everything else that the
// simulator does for a Shoot.
func kubeconfig(name, server string, expiry time.Time) []byte {
	return fmt.Appendf(nil, `apiVersion: v1
kind: Config
current-context: %[1]q
contexts:
- name: %[1]q
  context: {cluster: %[1]q, user: %[1]q}
clusters:
- name: %[1]q
  cluster: {server: %[2]q}
users:
- name: %[1]q
  user: {token: %[3]q}
`, name, server, newToken()+expiryMark+strconv.FormatInt(expiry.Unix(), 10))
}

const expiryMark = ".until."

// KubeconfigExpiry returns when a simulated admin kubeconfig expires. A real one has that in its certificate.
func KubeconfigExpiry(kubeconfig []byte) (time.Time, error) {
	_, rest, _ := strings.Cut(string(kubeconfig), expiryMark)
	var seconds int64
	_, err := fmt.Sscanf(rest, "%d", &seconds)
	return time.Unix(seconds, 0), err
}
