package actuator

import (
	"context"
	"fmt"
	"sync"

	"github.com/gardener/gardener/pkg/api/core/v1beta1/helper"
	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apiserver/pkg/apis/apiserver"
	"k8s.io/apiserver/pkg/apis/apiserver/install"
	"k8s.io/apiserver/pkg/apis/apiserver/validation"
	"k8s.io/apiserver/pkg/authentication/cel"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trellis-broker/trellis/localgarden/internal/kube"
)

const authenticationKey = "config.yaml"

var compiler = sync.OnceValue(cel.NewDefaultCompiler)

// authentication returns the Shoot's AuthenticationConfiguration, or nil if it has none.
func (t dependencies) authentication(ctx context.Context, shoot *gardener.Shoot) ([]byte, error) {
	name := helper.GetShootAuthenticationConfigurationConfigMapName(shoot.Spec.Kubernetes.KubeAPIServer)
	if name == "" {
		return nil, nil
	}
	var configMap corev1.ConfigMap
	err := t.garden.Get(ctx, client.ObjectKey{Namespace: shoot.Namespace, Name: name}, &configMap)
	if err != nil && !apierrors.IsNotFound(err) {
		return nil, err
	}
	config := []byte(configMap.Data[authenticationKey])
	if err == nil {
		err = checkAuthentication(config)
	}
	if err != nil {
		return nil, helper.NewErrorWithCodes(
			fmt.Errorf("the authentication configuration in ConfigMap %s cannot be used: %w", name, err), gardener.ErrorConfigurationProblem)
	}
	return config, nil
}

// checkAuthentication runs kube-apiserver's own validation, so that an invalid configuration does not stop a
// running server.
func checkAuthentication(config []byte) error {
	if len(config) == 0 {
		return fmt.Errorf("it has nothing under %s", authenticationKey)
	}
	scheme := runtime.NewScheme()
	install.Install(scheme)
	object, err := runtime.Decode(serializer.NewCodecFactory(scheme, serializer.EnableStrict).UniversalDecoder(), config)
	if err != nil {
		return err
	}
	decoded, ok := object.(*apiserver.AuthenticationConfiguration)
	if !ok {
		return fmt.Errorf("%s is not an AuthenticationConfiguration", authenticationKey)
	}
	return validation.ValidateAuthenticationConfiguration(compiler(), decoded, []string{kube.ServiceAccountIssuer}).ToAggregate()
}
