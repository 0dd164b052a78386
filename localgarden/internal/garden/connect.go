package garden

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"time"

	"k8s.io/client-go/discovery"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Connect returns an administrator's client for the garden that is running in dir.
func Connect(dir string) (client.Client, error) {
	if dir == "" {
		return nil, errors.New("--dir is required: name the directory of a running garden")
	}
	absent := fmt.Sprintf("no garden is running in %s; start one with localgarden up", dir)
	config, err := clientcmd.BuildConfigFromFlags("", filepath.Join(dir, adminKubeconfig))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errors.New(absent)
	}
	if err != nil {
		return nil, err
	}
	config.Timeout = 30 * time.Second
	// A garden that was killed leaves its kubeconfig behind, so check that the server answers.
	server, err := discovery.NewDiscoveryClientForConfig(config)
	if err == nil {
		_, err = server.ServerVersion()
	}
	if err != nil {
		return nil, fmt.Errorf("%s (%w)", absent, err)
	}
	return client.New(config, client.Options{})
}
