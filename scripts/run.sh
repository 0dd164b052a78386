#!/usr/bin/env bash
# The body of `make run`: the local garden and the broker, until Ctrl-C.
set -euo pipefail
cd "$(dirname "$0")/.."
umask 077
mkdir -p .local

if [ ! -s .local/credentials ]; then
	random() { head -c "$1" /dev/urandom | base64; }
	cat >.local/credentials <<-EOF
		TRELLIS_BROKER_USERNAME=trellis
		TRELLIS_BROKER_PASSWORD=$(random 24 | tr -d '/+')
		TRELLIS_ADMIN_TOKEN=$(random 24 | tr -d '/+')
		TRELLIS_ENCRYPTION_KEYS=local:$(random 32)
	EOF
fi
# What the environment sets wins, and is not printed.
exports=
while read -r line; do
	name=${line%%=*} file=${line%%=*}_FILE
	if [ -z "${!name:-}${!file:-}" ]; then
		export "${line?}"
		[ "$name" = TRELLIS_ENCRYPTION_KEYS ] || exports+="  export $line"$'\n'
	fi
done <.local/credentials

# The broker stops first, so that it does not see the garden go.
started=()
logs=$(mktemp -d .local/starting.XXXXXX)
stop() {
	trap '' INT TERM HUP
	for pid in ${started[@]+"${started[@]}"}; do
		kill "$pid" 2>/dev/null && wait "$pid" || true
	done
	rm -rf "$logs"
}
trap stop EXIT
trap 'exit 0' INT TERM HUP

# start NAME TEXT COMMAND... runs a program in a process group of its own, out of Ctrl-C's reach,
# and waits for TEXT in its output. The log moves to .local/ only then, so that a second
# `make run`, which is refused, leaves the first one's alone.
start() {
	local log=$logs/$1.log text=$2 name=$1
	shift 2
	: >"$log"
	set -m
	"$@" >>"$log" 2>&1 </dev/null &
	set +m
	started=($! ${started[@]+"${started[@]}"})
	until grep -qw "$text" "$log"; do
		kill -0 $! 2>/dev/null || { cat "$log" >&2; exit 1; }
		sleep 0.2
	done
	ln -f "$log" ".local/$name.log"
}

echo "Starting the local garden..."
start garden ready bin/localgarden up --dir .local/garden
start trellis serving bin/trellis serve --database-url sqlite:.local/trellis.db --project dev --log-format text --log-level info \
	--garden-kubeconfig .local/garden/broker.kubeconfig --management-kubeconfig .local/garden/broker.kubeconfig

read -r broker admin < <(sed -n 's/.*msg=serving broker=\([^ ]*\) admin=\([^ ]*\).*/\1 \2/p' .local/trellis.log)
cat <<EOF

Trellis is ready: the broker at $broker, its admin port at $admin.
Logs are in .local/. Ctrl-C stops everything; the clusters are there again next time.

Paste this into another terminal, in this directory:

${exports}  export TRELLIS_BROKER_URL=$broker TRELLIS_ADMIN_URL=$admin
  bin/trellis client provision demo --plan aws --wait
  bin/trellis runtimes get demo    # or open $admin and sign in with the admin token
  bin/localgarden kubectl --kubeconfig .local/garden/admin.kubeconfig -n kcp-system get secret \\
    -l kyma-project.io/instance-id=demo -o jsonpath='{.items[0].data.config}' | base64 -d >.local/demo.kubeconfig
  bin/localgarden kubectl --kubeconfig .local/demo.kubeconfig version
  bin/localgarden kubectl --kubeconfig .local/demo.kubeconfig create configmap hello
  bin/trellis client deprovision demo --wait

EOF

while kill -0 "${started[0]}" 2>/dev/null && kill -0 "${started[1]}" 2>/dev/null; do
	sleep 1
done
echo "The garden or the broker has stopped; .local/garden.log and .local/trellis.log say why." >&2
exit 1
