// Package ports gives each server a loopback port, and the same one after a restart, so that
// kubeconfigs issued earlier keep working.
package ports

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"net"
	"os"
	"slices"
	"strconv"
	"sync"

	"github.com/trellis-broker/trellis/localgarden/internal/atomicfile"
)

// portRange is a range of ports, with both ends in it.
type portRange struct{ first, last int }

// defaultRange lies below the ephemeral ranges of Linux and macOS, and below Kubernetes' node ports.
var defaultRange = portRange{20000, 29999}

// Book stores which server has which port.
type Book struct {
	path string
	from portRange

	mu    sync.Mutex
	ports map[string]int
}

// Open reads the book at path, or starts one.
func Open(path string) (*Book, error) {
	data, err := atomicfile.ReadOrCreate(path, func() ([]byte, error) { return []byte("{}"), nil })
	if err != nil {
		return nil, err
	}
	var remembered map[string]int
	if err := json.Unmarshal(data, &remembered); err != nil {
		return nil, fmt.Errorf("%s is damaged; remove it to get new ports: %w", path, err)
	}
	book := &Book{path: path, from: outside(ephemeral()), ports: map[string]int{}}
	maps.Copy(book.ports, remembered)
	return book, nil
}

// Claim returns a free port for a server that is not running. It prefers the port that the server had last.
func (b *Book) Claim(server string) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if port, ok := b.ports[server]; ok && free(port) {
		return port, nil
	}
	// A stopped server's port is free, but must not be given to another server.
	reserved := slices.Collect(maps.Values(b.ports))
	// Try ports in random order, because gardens that start at the same time cannot see each other's choices.
	for _, offset := range rand.Perm(b.from.last - b.from.first + 1) { //nolint:gosec // a port is no secret
		if port := b.from.first + offset; !slices.Contains(reserved, port) && free(port) {
			b.ports[server] = port
			return port, b.save()
		}
	}
	return 0, fmt.Errorf("no loopback port from %d to %d is free for %s", b.from.first, b.from.last, server)
}

// Release forgets a server's port.
func (b *Book) Release(server string) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.ports, server)
	return b.save()
}

func (b *Book) save() error {
	data, err := json.MarshalIndent(b.ports, "", "  ")
	if err != nil {
		return err
	}
	return atomicfile.Write(b.path, data)
}

// URL returns the address of a TLS server on a loopback port.
func URL(port int) string { return "https://" + address(port) }

func address(port int) string { return net.JoinHostPort("127.0.0.1", strconv.Itoa(port)) }

func free(port int) bool {
	listener, err := net.Listen("tcp", address(port))
	return err == nil && listener.Close() == nil
}

// ephemeral returns the range that the kernel uses for outgoing connections. A port in it could be in use just
// when its server restarts.
func ephemeral() portRange {
	var s portRange
	if data, err := os.ReadFile("/proc/sys/net/ipv4/ip_local_port_range"); err == nil {
		if _, err := fmt.Sscan(string(data), &s.first, &s.last); err == nil {
			return s
		}
	}
	return portRange{49152, 65535}
}

// outside returns a range that does not overlap the given one, or defaultRange if there is no room.
func outside(avoid portRange) portRange {
	const lowest, highest, enough = 1024, 65535, 1000
	switch {
	case avoid.first > defaultRange.last || avoid.last < defaultRange.first:
		return defaultRange
	case highest-avoid.last >= enough:
		return portRange{avoid.last + 1, highest}
	case avoid.first-lowest >= enough:
		return portRange{lowest, avoid.first - 1}
	default:
		return defaultRange
	}
}
