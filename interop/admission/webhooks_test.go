package admission

import (
	"context"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"time"

	"github.com/gardener/gardener/extensions/pkg/webhook"
	coreinstall "github.com/gardener/gardener/pkg/apis/core/install"
	gardener "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	securityinstall "github.com/gardener/gardener/pkg/apis/security/install"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/trellis-broker/trellis/internal/simulator/landscape"
)

// serveWebhooks serves every provider's webhooks on loopback until ctx ends, and registers them in the garden
// with the rules and selectors that the providers ask for. It returns an administrator's client.
func serveWebhooks(ctx context.Context, config *rest.Config, record *reviewLog) (client.Client, error) {
	kinds := runtime.NewScheme()
	coreinstall.Install(kinds)
	securityinstall.Install(kinds)
	err := scheme.AddToScheme(kinds)
	for _, p := range providers {
		err = errors.Join(err, p.addToScheme(kinds))
	}
	if err != nil {
		return nil, err
	}
	// The webhooks take only their scheme and clients from the manager. It has no cache, so it need not run.
	mgr, err := manager.New(config, manager.Options{
		Scheme:  kinds,
		Metrics: metrics.Options{BindAddress: "0"},
		NewClient: func(config *rest.Config, options client.Options) (client.Client, error) {
			options.Cache = nil
			return client.New(config, options)
		},
	})
	if err != nil {
		return nil, err
	}

	routes := http.NewServeMux()
	server := httptest.NewTLSServer(routes)
	context.AfterFunc(ctx, server.Close)
	for name, p := range providers {
		var hooks []*webhook.Webhook
		for _, build := range p.webhooks {
			hook, err := build(mgr)
			if err != nil {
				return nil, err
			}
			hook.Path = "/" + name + hook.Path
			hook.Webhook.Handler = record.wrap(hook.Action, hook.Webhook.Handler)
			routes.Handle(hook.Path, hook.Webhook)
			hooks = append(hooks, hook)
		}
		if err := register(ctx, mgr.GetClient(), name, hooks, server); err != nil {
			return nil, fmt.Errorf("register the webhooks of %s: %w", name, err)
		}
	}
	return mgr.GetClient(), nil
}

func register(ctx context.Context, admin client.Client, name string, hooks []*webhook.Webhook, server *httptest.Server) error {
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	configs, _, err := webhook.BuildWebhookConfigs(hooks, admin, "", "provider-"+name, false, 0,
		webhook.ModeURL, server.Listener.Addr().String(), ca, false)
	if err != nil {
		return err
	}
	if err := errors.Join(admin.Create(ctx, configs.MutatingWebhookConfig), admin.Create(ctx, configs.ValidatingWebhookConfig)); err != nil {
		return err
	}
	// Wait until the garden calls them. The validator refuses the sample CloudProfile, which has no providerConfig.
	return wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		profile := &gardener.CloudProfile{}
		if err := admin.Get(ctx, client.ObjectKey{Name: name}, profile); err != nil {
			return false, err
		}
		err := admin.Update(ctx, profile, client.DryRunAll)
		if apierrors.IsForbidden(err) {
			return true, nil
		}
		return false, err
	})
}

// completeLandscape adds what the webhooks need to each provider's CloudProfile and Secret. The validators check
// the CloudProfiles.
func completeLandscape(ctx context.Context, admin client.Client) error {
	for name, p := range providers {
		profile, secret := &gardener.CloudProfile{}, &corev1.Secret{}
		if err := errors.Join(
			admin.Get(ctx, client.ObjectKey{Name: name}, profile),
			admin.Get(ctx, client.ObjectKey{Namespace: landscape.Namespace, Name: name}, secret),
		); err != nil {
			return err
		}
		config, err := json.Marshal(p.profileConfig(profile.Spec))
		if err != nil {
			return err
		}
		profile.Spec.ProviderConfig = &runtime.RawExtension{Raw: config}
		secret.StringData = p.credentials
		if err := errors.Join(admin.Update(ctx, profile), admin.Update(ctx, secret)); err != nil {
			return err
		}
	}
	return nil
}
