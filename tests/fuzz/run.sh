#!/bin/bash
# Usage: run.sh [NAME]...
# Fuzzes each target, or those named, under AddressSanitizer and UBSan. Builds in ./fuzz, which also
# keeps each corpus and any input that finds a fault. FUZZ_SECONDS counts CPU time, so that a busy
# machine does not shorten the search. FUZZ_CONFIGURE gives configure more options.
set -euo pipefail

readonly SANITIZE='-fsanitize=address,undefined -fno-sanitize-recover=all'
here=$(dirname "$(realpath "$0")")

build() {
    # shellcheck disable=SC2086
    [[ -e Makefile ]] || "$here/../../configure" --quiet --without-cuda --without-bpf CC=clang \
        CFLAGS="-O1 -g $SANITIZE -fsanitize=fuzzer-no-link" ${FUZZ_CONFIGURE-}
    make -s Makefile # configure must not run again with the flags below
    make -s -j"$(nproc)" "tests/fuzz/$1" LDFLAGS=-fsanitize=fuzzer
}

fuzz() {
    local spent=0 runs=0 seconds TIMEFORMAT='%0U + %0S'
    mkdir -p "corpus/$1"
    while ((spent < ${FUZZ_SECONDS:-600})); do
        if ! seconds=$({ time "tests/fuzz/$1" -max_total_time=60 -timeout=25 -rss_limit_mb=2048 \
            -dict="$here/values.dict" -artifact_prefix="$1-" \
            "corpus/$1" "$here/seeds/$1" >"$1.log" 2>&1; } 2>&1); then
            tail -n 60 "$1.log"
            return 1
        fi
        spent=$((spent + seconds))
        runs=$((runs + $(grep -oP '^Done \K\d+' "$1.log")))
        echo "$1: $runs inputs in $spent s of CPU time, $(grep -oP 'DONE +\Kcov: \d+' "$1.log")"
    done
}

targets=("$@")
(($#)) || mapfile -t targets < <(ls "$here/seeds")
mkdir -p fuzz
cd fuzz
for target in "${targets[@]}"; do
    build "$target"
    fuzz "$target"
done
