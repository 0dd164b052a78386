package platforms

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/trellis-broker/trellis/internal/auth"
	"github.com/trellis-broker/trellis/internal/catalog"
	"github.com/trellis-broker/trellis/internal/model"
	"github.com/trellis-broker/trellis/internal/smallfile"
)

// reloadInterval is how long the files are cached. The first request after that reads them again.
const reloadInterval = time.Second

// Options is what a Registry needs.
type Options struct {
	// Default has the credentials in the broker's own settings.
	Default Credentials
	// File is the path of --platforms, or empty.
	File    string
	Catalog *catalog.Catalog
	// VerifiesCertificates is true if the broker port checks client certificates.
	VerifiesCertificates bool
	Logger               *slog.Logger
}

// Registry holds the platforms, and reads their files again when they change.
type Registry struct {
	options  Options
	current  atomic.Pointer[directory]
	throttle auth.Throttle

	// loading guards the rest.
	loading sync.Mutex
	readAt  time.Time
	// text is the file as it was last read, and parseErr what is wrong with it. Entries are of the last good one.
	text     []byte
	parseErr error
	entries  []entry
	// issuers outlive a reload, so that they keep the keys that they have fetched.
	issuers map[issuerKey]*auth.Issuer
}

type issuerKey struct {
	oidcEntry
	ca string
}

// NewRegistry reads the platforms' files, and fails if anything is wrong with one.
func NewRegistry(options Options) (*Registry, error) {
	r := &Registry{options: options}
	loaded := r.load()
	if loaded.problem != nil {
		return nil, loaded.problem
	}
	if options.VerifiesCertificates && len(loaded.bySubject) == 0 && loaded.anyCertificate == nil {
		return nil, errNoSubjects
	}
	r.current.Store(loaded)
	return r, nil
}

// Identify returns the platform that a request's password, client certificate or bearer token belongs to, and tries
// them in that order. Its errors are those of auth.Check, and auth.ErrThrottled.
func (r *Registry) Identify(request *http.Request) (Platform, error) {
	known := r.directory()
	var wrongPassword error
	if username, password, sent := request.BasicAuth(); sent {
		if found := known.byPassword[Password{username, password}.digest()]; found != nil {
			return *found, r.throttle.Record(request, found.Name, nil)
		}
		// This counts even beside a good certificate, whose holder could otherwise guess without limit.
		wrongPassword = r.throttle.Record(request, "", auth.ErrRefused)
	}
	found, err := known.identify(request)
	if err != nil {
		return Platform{}, cmp.Or(wrongPassword, err)
	}
	return *found, nil
}

// List returns the platforms by name.
func (r *Registry) List() []Platform {
	var list []Platform
	for _, platform := range r.directory().platforms {
		list = append(list, *platform)
	}
	slices.SortFunc(list, func(a, b Platform) int { return strings.Compare(a.Name, b.Name) })
	return list
}

// Problem returns what is wrong with the files now, or nil.
func (r *Registry) Problem() error { return r.directory().problem }

// directory reloads the files if that is due. Other requests do not wait for it.
func (r *Registry) directory() *directory {
	if r.options.File == "" || !r.loading.TryLock() {
		return r.current.Load()
	}
	defer r.loading.Unlock()
	if time.Since(r.readAt) < reloadInterval {
		return r.current.Load()
	}
	loaded := r.load()
	before := r.current.Swap(loaded)
	if loaded.problem != nil && (before.problem == nil || before.problem.Error() != loaded.problem.Error()) {
		r.options.Logger.Error("the platforms cannot be read whole", "error", loaded.problem)
	}
	return loaded
}

// load reads all files. If the platforms file is bad, the last good one applies. A password whose file is missing or
// empty is not accepted, because removing it is how an operator revokes it.
func (r *Registry) load() *directory {
	r.readAt = time.Now()
	loaded := newDirectory()
	own := r.options.Default
	if len(own.Passwords) > 0 || own.Issuer != nil || len(own.ClientSubjects) > 0 {
		loaded.add(loaded.platform(model.DefaultPlatform), own)
	}
	problems := []error{r.readEntries()}
	issuers := map[issuerKey]*auth.Issuer{}
	for _, listed := range r.entries {
		credentials, err := r.readCredentials(listed, issuers)
		if err != nil {
			problems = append(problems, fmt.Errorf("%s: platform %s: %w", r.options.File, listed.Name, err))
		}
		platform := loaded.platform(listed.Name)
		platform.Plans, platform.Regions = listed.Plans, listed.PlatformRegions
		loaded.add(platform, credentials)
	}
	r.issuers = issuers
	loaded.problem = errors.Join(problems...)
	return loaded
}

func (r *Registry) readEntries() error {
	if r.options.File == "" {
		return nil
	}
	text, err := smallfile.ReadText(r.options.File)
	if err != nil {
		return err
	}
	if len(r.text) > 0 && bytes.Equal(text, r.text) {
		return r.parseErr
	}
	var parsed *file
	r.text = text
	parsed, r.parseErr = fileFormat.Parse(r.options.File, text, r.options.validate)
	if r.parseErr == nil {
		r.entries = parsed.Platforms
		r.options.Logger.Info("read the platforms", "file", r.options.File, "platforms", len(r.entries))
	}
	return r.parseErr
}

// readCredentials returns those of a platform's credentials that can be read, and adds its issuer to inUse.
func (r *Registry) readCredentials(listed entry, inUse map[issuerKey]*auth.Issuer) (Credentials, error) {
	credentials := Credentials{ClientSubjects: listed.ClientSubjects}
	var problems []error
	for _, pair := range listed.Basic {
		password, err := smallfile.ReadSecret(r.resolve(pair.PasswordFile))
		if err != nil {
			problems = append(problems, fmt.Errorf("passwordFile: %w", err))
			continue
		}
		credentials.Passwords = append(credentials.Passwords, Password{pair.Username, password})
	}
	if listed.OIDC != nil {
		key, issuer, err := r.issuerFor(*listed.OIDC)
		if err != nil {
			problems = append(problems, fmt.Errorf("oidc.caFile: %w", err))
		} else {
			credentials.Issuer, inUse[key] = issuer, issuer
		}
	}
	return credentials, errors.Join(problems...)
}

func (r *Registry) issuerFor(oidc oidcEntry) (issuerKey, *auth.Issuer, error) {
	key := issuerKey{oidcEntry: oidc}
	if oidc.CAFile != "" {
		pem, err := smallfile.ReadText(r.resolve(oidc.CAFile))
		if err != nil {
			return key, nil, err
		}
		key.ca = string(pem)
	}
	if known := r.issuers[key]; known != nil {
		return key, known, nil
	}
	issuer := &auth.Issuer{URL: oidc.Issuer, Audience: oidc.Audience, Scope: oidc.Scope}
	if oidc.CAFile != "" {
		if err := issuer.TrustOnly([]byte(key.ca)); err != nil {
			return key, nil, fmt.Errorf("%s %w", oidc.CAFile, err)
		}
	}
	return key, issuer, nil
}

// resolve takes a relative path from the directory of the platforms file.
func (r *Registry) resolve(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(filepath.Dir(r.options.File), name)
}
