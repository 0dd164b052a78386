package cluster

import (
	"bytes"
	"errors"
	"io/fs"
	"os"

	"github.com/trellis-broker/trellis/localgarden/internal/atomicfile"
)

func (c *Cluster) authenticationFile() string { return c.host.path(c.id, "authentication.yaml") }

// setAuthentication stores the configuration for the next start, and stops the API server if it has changed.
// The server can reload the file by itself, but then it rejects an unreachable issuer, takes ten seconds for a
// reachable one, and reports the result only in its log.
func (c *Cluster) setAuthentication(config []byte) error {
	old, err := os.ReadFile(c.authenticationFile())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if bytes.Equal(old, config) {
		return nil
	}
	c.stop()
	if len(config) == 0 {
		return os.Remove(c.authenticationFile())
	}
	return atomicfile.Write(c.authenticationFile(), config)
}

func (c *Cluster) authenticationFlags() []string {
	if _, err := os.Stat(c.authenticationFile()); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return []string{"--authentication-config=" + c.authenticationFile()}
}
