#!/bin/bash
# Packs gpu.sh, its programs and their libraries for a machine that has a card, cuBLAS and PyTorch,
# but not what the build needs. Its C library must be no older than this machine's.
#
#   pack.sh ARCHIVE DATA_FOLDER PROGRAM...     in the build folder
set -euo pipefail

tests=$(dirname "$(dirname "$(realpath "$0")")")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
root=$scratch/eros-bench
mkdir -p "$root"/{lib,tests}
cp -r "$tests"/{bench,reference} "$root/tests"
cp -r "$2" "$root"

# pack PROGRAM PATH: a wrapper at PATH keeps these libraries away from Python.
pack() {
    install -Ds "$1" "$root/lib/${1##*/}"
    ldd "$1" | awk '$2 == "=>" && $1 !~ /^lib(c|m|gcc_s|stdc\+\+)\.so/ { print $3 }' |
        xargs cp -t "$root/lib"
    install -D /dev/stdin "$root/$2" <<WRAPPER
#!/bin/sh
LD_LIBRARY_PATH=\$EROS_BUILD/lib\${LD_LIBRARY_PATH:+:\$LD_LIBRARY_PATH} exec "\$EROS_BUILD/lib/${1##*/}" "\$@"
WRAPPER
}

for program in "${@:3}"; do
    pack "$program" "$program"
done
munged=$(PATH=$PATH:/usr/sbin command -v munged) || { echo "munged is missing" >&2 && exit 1; }
pack "$munged" munged
tar -caf "$1" -C "$scratch" eros-bench
