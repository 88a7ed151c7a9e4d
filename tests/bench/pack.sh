#!/bin/bash
# Packs gpu.sh, its programs and their libraries for a machine that has a card, cuBLAS and PyTorch,
# but not what the build needs. Its C library must be no older than this machine's.
#
#   pack.sh ARCHIVE PROGRAM...     in the build folder
set -euo pipefail

tests=$(dirname "$(dirname "$(realpath "$0")")")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
root=$scratch/eros-bench
mkdir -p "$root"/{lib,tests}
cp -r "$tests"/{bench,reference} "$root/tests"

# A wrapper keeps these libraries away from Python.
for program in "${@:2}"; do
    install -Ds "$program" "$root/lib/${program##*/}"
    ldd "$program" | awk '$2 == "=>" && $1 !~ /^lib(c|m|gcc_s|stdc\+\+)\.so/ { print $3 }' |
        xargs cp -t "$root/lib"
    install -D /dev/stdin "$root/$program" <<WRAPPER
#!/bin/sh
LD_LIBRARY_PATH=\$EROS_BUILD/lib\${LD_LIBRARY_PATH:+:\$LD_LIBRARY_PATH} exec "\$EROS_BUILD/lib/${program##*/}" "\$@"
WRAPPER
done
tar -caf "$1" -C "$scratch" eros-bench
