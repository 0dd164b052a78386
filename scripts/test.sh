#!/usr/bin/env bash
# The body of `make test`, which builds the programs and provides PostgreSQL.
set -euo pipefail
cd "$(dirname "$0")/.."
export TRELLIS_TEST_LOCALGARDEN="$PWD/bin/localgarden"

skipped=
if command -v "$(go env CC)" >/dev/null; then
	# SQLite is translated C, which the race detector would slow down many times over.
	CGO_ENABLED=1 go test -race -gcflags='modernc.org/...=-race=false -d=checkptr=0' -count=1 -parallel 4 -timeout 30m ./...
else
	skipped="the race detector, which needs a C compiler"
	go test -count=1 ./...
fi

TRELLIS_TEST_HELM=$(scripts/helm.sh)
export TRELLIS_TEST_HELM

# Each package runs a garden of its own. The scenarios take longest and mostly wait, so the others run beside them.
# `make vet` does the vetting.
go test -vet=off -count=1 -p 2 -timeout 40m -tags e2e ./test/{scenario,contract,console,e2e,shipping}
go test -vet=off -count=1 -v -tags chaos ./test/chaos
(cd localgarden && go test -vet=off -count=1 -p 1 -timeout 30m -tags e2e ./...)

if [ -n "$skipped" ]; then
	echo "Skipped: $skipped."
	[ -z "${TRELLIS_TEST_NO_SKIP:-}" ]
fi
