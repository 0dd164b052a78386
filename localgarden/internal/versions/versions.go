// Package versions reports the releases that are built into the program, and sets the version that Kubernetes
// reports.
package versions

import (
	"runtime/debug"
	"strings"
	_ "unsafe" // for go:linkname

	"k8s.io/component-base/version"
)

// Kubernetes' release scripts set these with -ldflags. Without them it reports a version that kubectl cannot
// parse. Setting them here makes a plain `go build` work, and go.mod stays the only place that names the
// release.
var (
	//go:linkname gitVersion k8s.io/component-base/version.gitVersion
	gitVersion string
	//go:linkname gitMajor k8s.io/component-base/version.gitMajor
	gitMajor string
	//go:linkname gitMinor k8s.io/component-base/version.gitMinor
	gitMinor string
	//go:linkname gitCommit k8s.io/component-base/version.gitCommit
	gitCommit string
)

func init() {
	release := Kubernetes()
	parts := strings.Split(strings.TrimPrefix(release, "v"), ".")
	if len(parts) < 3 {
		return
	}
	gitVersion, gitMajor, gitMinor, gitCommit = release, parts[0], parts[1], ""
	// This fails only if the variables above have moved, which the end-to-end test notices.
	_ = version.SetDynamicVersion(release)
}

// Kubernetes returns the release of kube-apiserver and kubectl, such as v1.37.2.
func Kubernetes() string { return of("k8s.io/kubernetes") }

// Gardener returns the release of gardener-apiserver.
func Gardener() string { return of("github.com/gardener/gardener") }

// Etcd returns the release of etcd.
func Etcd() string { return of("go.etcd.io/etcd/server/v3") }

func of(module string) string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, dependency := range info.Deps {
			if dependency.Path == module {
				return dependency.Version
			}
		}
	}
	return "unknown"
}
