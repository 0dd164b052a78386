#!/usr/bin/env bash
# The body of `make dist`: an archive for each of PLATFORMS, the packaged charts, and checksums.
# PLATFORMS is a list such as "linux/amd64 darwin/arm64". The default is this machine's alone, since
# each one compiles Kubernetes anew. DIST is where the files go.
set -euo pipefail
cd "$(dirname "$0")/.."
: "${VERSION:?is not set; run make dist}"
: "${PLATFORMS:=$(go env GOHOSTOS)/$(go env GOHOSTARCH)}"
: "${DIST:=dist}"
export CGO_ENABLED=0

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/out"

for platform in ${PLATFORMS//,/ }; do
	os=${platform%/*} arch=${platform#*/}
	name=trellis_${VERSION}_${os}_$arch
	mkdir "$work/$name"
	GOOS=$os GOARCH=$arch go build -trimpath -ldflags="-s -w -X main.version=$VERSION" -o "$work/$name/trellis" ./cmd/trellis
	GOOS=$os GOARCH=$arch go build -C localgarden -trimpath -ldflags='-s -w' -o "$work/$name/localgarden" .
	cp -R LICENSE README.md docs examples "$work/$name"
	tar -C "$work" -czf "$work/out/$name.tar.gz" "$name"
done

helm=$(scripts/helm.sh)
if [ -n "$helm" ]; then
	# Helm takes only a semantic version, which a build with no tag lacks.
	chart_version=${VERSION#v}
	[[ $chart_version =~ ^[0-9]+\.[0-9]+\.[0-9]+ ]] || chart_version=0.0.0-g$VERSION
	"$helm" package charts/trellis charts/trellis-garden --version "$chart_version" --app-version "$VERSION" -d "$work/out" >/dev/null
else
	echo "The charts are not packaged." >&2
fi

sum=(sha256sum)
command -v sha256sum >/dev/null || sum=(shasum -a 256)
(cd "$work/out" && "${sum[@]}" -- *) >"$work/checksums.txt"

mkdir -p "$DIST"
mv "$work"/out/* "$work/checksums.txt" "$DIST"
cat "$DIST/checksums.txt"
