#!/bin/bash
# with-munged.sh COMMAND...: runs it with the machine's munged, or else with one that only it sees.
# $EROS_BUILD may hold the program, as pack.sh leaves it.
set -euo pipefail

readonly SOCKET=/run/munge/munge.socket.2
if [[ $1 != --private ]]; then
    [[ ! -S $SOCKET ]] || exec "$@"
    namespaces=(--mount)
    ((EUID == 0)) || namespaces+=(--map-root-user)
    exec unshare "${namespaces[@]}" "$0" --private "$@"
fi

mount -n -t tmpfs -o mode=755 tmpfs /run
mkdir /run/munge
head -c 128 /dev/urandom | install -m 600 /dev/stdin /run/munge/key
PATH=$EROS_BUILD:$PATH:/usr/sbin munged --foreground --key-file=/run/munge/key \
    --seed-file=/run/munge/seed --pid-file=/run/munge/pid 2>/run/munge/log &
trap 'kill $!' EXIT
for _ in {1..100}; do
    [[ -S $SOCKET ]] || sleep 0.05
done
[[ -S $SOCKET ]] || { cat /run/munge/log >&2 && exit 1; }
"${@:2}"
