package kube

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// New keys wait in these directories, below the current ones, until their rotation is completed.
const (
	nextAuthoritiesDir    = "next-authorities"
	nextServiceAccountDir = "next-service-account"
	// promotedDir holds new keys while they replace the current ones, so that a crash cannot leave a mixture.
	promotedDir = "promoted"
)

// Rotation says which keys have a successor. As in Gardener, the API server accepts what either of them has
// signed. The successors sign client certificates and tokens, and the old CA still signs the server's
// certificate.
type Rotation struct{ Authorities, ServiceAccountKey bool }

// Rotation returns the rotations that have been started and not completed.
func (k *Keys) Rotation() Rotation {
	return Rotation{Authorities: k.next != nil, ServiceAccountKey: k.nextServiceAccountFile != ""}
}

// Rotate starts the rotations that are wanted, completes the others, and returns the keys that result. It
// changes the files of k, so the API server must not be running.
func (k *Keys) Rotate(want Rotation) (*Keys, error) {
	for name, wanted := range map[string]bool{
		nextAuthoritiesDir:    want.Authorities,
		nextServiceAccountDir: want.ServiceAccountKey,
	} {
		var err error
		if wanted {
			err = os.MkdirAll(filepath.Join(k.dir, name), 0o700) // LoadKeys fills it
		} else {
			err = promote(k.dir, name)
		}
		if err != nil {
			return nil, err
		}
	}
	return LoadKeys(k.dir, k.clientKind)
}

// promote replaces keys in dir with those in its subdirectory next, if there is one.
func promote(dir, next string) error {
	if err := finishPromotion(dir); err != nil {
		return err
	}
	err := os.Rename(filepath.Join(dir, next), filepath.Join(dir, promotedDir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return finishPromotion(dir)
}

func finishPromotion(dir string) error {
	promoted := filepath.Join(dir, promotedDir)
	entries, err := os.ReadDir(promoted)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if err := os.Rename(filepath.Join(promoted, entry.Name()), filepath.Join(dir, entry.Name())); err != nil {
			return err
		}
	}
	return os.Remove(promoted)
}
