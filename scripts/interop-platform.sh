#!/usr/bin/env bash
# Builds one platform's programs into .local/tools, and runs its suite in a network of its own.
#   scripts/interop-platform.sh korifi|servicemanager [FLAGS OF go test]
set -euo pipefail
root="$(cd "$(dirname "$0")/.." && pwd)"
platform="${1:-}"
programs="$root/interop/platforms/programs/$platform"

# build PROGRAM PACKAGE [LINKER FLAGS]
build() {
	go build -C "$programs" -ldflags="-s -w ${3:-}" -o "$root/.local/tools/$platform/$1" "$2"
}

case "$platform" in
servicemanager)
	build service-manager github.com/Peripli/service-manager
	build smctl github.com/Peripli/service-manager-cli
	;;
korifi)
	cli=code.cloudfoundry.org/cli/v8
	version="$(go list -C "$programs" -m -f '{{.Version}}' "$cli")"
	build cf "$cli" "-X $cli/version.binaryVersion=${version#v}"
	build korifi-api code.cloudfoundry.org/korifi/api
	build korifi-controllers code.cloudfoundry.org/korifi/controllers
	;;
*)
	echo "usage: $0 korifi|servicemanager [FLAGS OF go test]" >&2
	exit 2
	;;
esac

# With -exec, only the compiled test loses the network, so Go can still download modules.
exec go test -C "$root/interop/platforms" -vet=off -count=1 -v -timeout 15m \
	-exec "'$root/scripts/loopback-only.sh'" "./$platform" "${@:2}"
