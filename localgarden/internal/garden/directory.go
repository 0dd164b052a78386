package garden

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
	"k8s.io/apimachinery/pkg/util/uuid"

	"github.com/trellis-broker/trellis/localgarden/internal/atomicfile"
)

const (
	adminKubeconfig  = "admin.kubeconfig"
	brokerKubeconfig = "broker.kubeconfig"
)

// directory is a garden's state on disk, locked for this process.
type directory struct {
	root string
	lock *flock.Flock
	settings
}

// settings are fixed by a directory's first run.
type settings struct {
	Identity           string `json:"identity"`
	SharedControlPlane bool   `json:"sharedControlPlane"`
}

func openDirectory(options Options) (*directory, error) {
	root, err := filepath.Abs(options.Dir)
	if err == nil {
		err = os.MkdirAll(root, 0o700)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot use --dir %s: %w", options.Dir, err)
	}
	d := &directory{root: root, lock: flock.New(filepath.Join(root, "localgarden.lock"))}
	locked, err := d.lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("cannot use --dir %s: %w", options.Dir, err)
	}
	if !locked {
		return nil, fmt.Errorf("another local garden is running in %s; stop it, or choose another --dir", root)
	}
	// Remove the kubeconfigs of a run that was killed, because scripts take them as the sign of readiness.
	if err := errors.Join(d.removeKubeconfigs(), d.loadSettings(options)); err != nil {
		return nil, errors.Join(err, d.lock.Unlock())
	}
	return d, nil
}

func (d *directory) loadSettings(options Options) error {
	path := d.path("localgarden.json")
	data, err := atomicfile.ReadOrCreate(path, func() ([]byte, error) {
		return json.Marshal(settings{Identity: "localgarden-" + string(uuid.NewUUID()), SharedControlPlane: options.SharedControlPlane})
	})
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, &d.settings); err != nil {
		return fmt.Errorf("%s is damaged: %w", path, err)
	}
	// Switching modes would lose every Shoot's data and invalidate its kubeconfigs.
	if d.SharedControlPlane != options.SharedControlPlane {
		return fmt.Errorf("the garden in %s was made with --shared-control-plane=%t; keep to that, or choose another --dir",
			d.root, d.SharedControlPlane)
	}
	return nil
}

func (d *directory) path(elements ...string) string {
	return filepath.Join(d.root, filepath.Join(elements...))
}

func (d *directory) log(name string) string { return d.path("logs", name+".log") }

func (d *directory) removeKubeconfigs() error {
	return errors.Join(os.RemoveAll(d.path(adminKubeconfig)), os.RemoveAll(d.path(brokerKubeconfig)))
}
