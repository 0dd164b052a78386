// Package keyring encrypts the secrets that Trellis stores, with AES-GCM under named keys.
package keyring

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"regexp"
	"strings"
)

const keySize = 32

var validName = regexp.MustCompile(`^[A-Za-z0-9._-]{1,32}$`)

// Keyring holds named keys. The first encrypts; all decrypt.
type Keyring struct {
	current string
	keys    map[string]cipher.AEAD
}

// Parse reads name:base64 pairs, separated by commas. Its errors never quote a key.
func Parse(list string) (*Keyring, error) {
	ring := &Keyring{keys: map[string]cipher.AEAD{}}
	for i, entry := range strings.Split(list, ",") {
		name, encoded, found := strings.Cut(strings.TrimSpace(entry), ":")
		if !found || !validName.MatchString(name) {
			return nil, fmt.Errorf("key %d must be written NAME:BASE64, "+
				"with a name of up to 32 letters, digits, dots, dashes and underscores", i+1)
		}
		key, err := base64.StdEncoding.DecodeString(encoded)
		if err != nil || len(key) != keySize {
			return nil, fmt.Errorf("key %q must be %d bytes in base64; `openssl rand -base64 32` makes one", name, keySize)
		}
		if ring.keys[name] != nil {
			return nil, fmt.Errorf("key %q is given twice", name)
		}
		block, err := aes.NewCipher(key)
		if err != nil {
			return nil, err
		}
		ring.keys[name], err = cipher.NewGCMWithRandomNonce(block)
		if err != nil {
			return nil, err
		}
		if i == 0 {
			ring.current = name
		}
	}
	return ring, nil
}

// Generate returns one random key in the form that Parse reads.
func Generate(name string) string {
	key := make([]byte, keySize)
	_, _ = rand.Read(key) // it never fails
	return name + ":" + base64.StdEncoding.EncodeToString(key)
}

// Current returns the name of the key that encrypts.
func (r *Keyring) Current() string { return r.current }

// Has reports whether the named key is on the ring.
func (r *Keyring) Has(name string) bool { return r.keys[name] != nil }

// Seal encrypts a secret with the current key. Open needs the same owner, so a ciphertext that is copied to
// another row cannot be decrypted.
func (r *Keyring) Seal(secret []byte, owner string) (keyName string, sealed []byte) {
	//nolint:gosec // this AEAD makes its own random nonce, and takes none
	return r.current, r.keys[r.current].Seal(nil, nil, secret, []byte(owner))
}

// Open decrypts what Seal returned.
func (r *Keyring) Open(keyName string, sealed []byte, owner string) ([]byte, error) {
	if !r.Has(keyName) {
		return nil, fmt.Errorf("it is encrypted under key %q, which TRELLIS_ENCRYPTION_KEYS lacks", keyName)
	}
	secret, err := r.keys[keyName].Open(nil, nil, sealed, []byte(owner))
	if err != nil {
		return nil, fmt.Errorf("key %q in TRELLIS_ENCRYPTION_KEYS is not the one that encrypted it", keyName)
	}
	return secret, nil
}
