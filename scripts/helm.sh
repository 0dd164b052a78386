#!/usr/bin/env bash
# Prints the path of a Helm, installing one under .local/tools/helm if there is none. It prints
# nothing if it cannot, and leaves it to the caller whether that is a failure.
set -euo pipefail
prefix="$(cd "$(dirname "$0")/.." && pwd)/.local/tools/helm"

found() {
	local helm
	for helm in "${TRELLIS_TEST_HELM:-}" "$(command -v helm)" "$prefix/bin/helm"; do
		[ -x "$helm" ] && echo "$helm" && return
	done
	return 1
}

found && exit
for installer in micromamba conda; do
	command -v "$installer" >/dev/null || continue
	"$installer" create -qy -p "$prefix" --override-channels -c conda-forge kubernetes-helm >&2 && found && exit
done

# Minutes of compiling, which only a machine that must not skip a test should spend.
if [ -n "${CI:-}" ]; then
	GOBIN="$prefix/bin" go install helm.sh/helm/v4/cmd/helm@v4.3.1 >&2 && found && exit
fi
echo "Helm was not found and could not be installed; put it on PATH." >&2
