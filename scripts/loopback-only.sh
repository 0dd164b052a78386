#!/bin/sh
# Runs a command in a new network namespace, whose only interface is loopback. It needs Linux, unshare and ip.
set -eu
PATH="$PATH:/usr/sbin:/sbin"

if [ "$(id -u)" = 0 ]; then
	exec unshare --net sh -c 'ip link set lo up && exec "$@"' sh "$@"
fi
# The user keeps their own id, because PostgreSQL refuses to run as root. Only ip needs the capabilities.
exec unshare --net --map-current-user --keep-caps \
	sh -c 'ip link set lo up && exec setpriv --inh-caps=-all --ambient-caps=-all "$@"' sh "$@"
