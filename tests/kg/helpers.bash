# shellcheck shell=bash

bats_require_minimum_version 1.5.0

# Tests share the cores, where a spinning thread holds up the one that it waits for.
export OMP_NUM_THREADS=1 OMP_WAIT_POLICY=passive

kg() {
    "$EROS_BUILD/eros-kg" "$@" --device cpu
}

kg_emulated() {
    "$EROS_BUILD/tests/kg/eros-kg-emulated" "$@" --device cuda
}

# Runs a command in 1 GB of address space and 5 s of CPU time. AddressSanitizer needs more of both.
confined() (
    [[ ${EROS_TEST_ASAN-} ]] || ulimit -v 1000000 -t 5
    OPENBLAS_NUM_THREADS=1 "$@"
)

need_data() {
    [[ -d ${EROS_TEST_DATA:-}/$1 ]] || skip "EROS_TEST_DATA does not hold $1"
}

# Entities 0 to $1 - 1 on a ring, where relation stepK leads K places on.
ring() {
    awk -v n="$1" 'BEGIN {
        for (i = 0; i < n; i++)
            for (k = 1; k <= 6; k++)
                printf "e%d\tstep%d\te%d\n", i, k, (i + k) % n
    }'
}

# holds FILE FILTER: the jq filter is true of the file.
holds() {
    jq -e "$2" "$1" >/dev/null || {
        echo "not true: $2"
        cat "$1"
        return 1
    }
}

# Both folders have the same loss in each epoch, to within the share $3, and it falls.
losses_agree() {
    jq -s '[.[].epoch_losses]' "$1/metrics.json" "$2/metrics.json" >losses.json
    holds losses.json "(transpose | all((.[0] / .[1] - 1 | fabs) < $3)) and .[0][-1] < 0.9 * .[0][0]"
}

processor_has_bf16() {
    grep -qw avx512_bf16 /proc/cpuinfo
}

# Prints a checkpoint command that sends SIGTERM at the $1-th checkpoint from now.
stop_at() {
    : >calls
    echo "echo >>calls; [ \$(wc -l <calls) -ne $1 ] || kill -TERM \$PPID"
}
