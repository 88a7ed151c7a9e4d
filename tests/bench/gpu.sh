#!/bin/bash
# Checks and times every CUDA path beside PyTorch, with no network. `make bench-gpu` builds first.
#
#   EROS_BUILD=DIR EROS_TEST_DATA=DIR [PYTHON=python3] [BASE_MODEL=DIR] gpu.sh [STAGE]... [-- OPTION...]
#
# The options go to each stage's Python script. PYTHONPATH may hold the peers of gpu-requirements.txt.
# A failed stage does not stop the others, since the next chance at a card may be far off.
set -uo pipefail

readonly STAGES=(checks commands complex graph scale text mistral)
here=$(dirname "$(realpath "$0")")
program=${EROS_BUILD:?names the build folder}/eros-kg
data=${EROS_TEST_DATA:?names the folder that holds umls, WN18RR, FB15k-237 and ICEWS14}
options=()
scratch=$(mktemp -d) || exit
trap 'rm -rf "$scratch"' EXIT

python() {
    PYTHONDONTWRITEBYTECODE=1 PYTHONPATH=$here/../reference${PYTHONPATH:+:$PYTHONPATH} \
        command "${PYTHON:-python3}" -u "$@"
}

# train WORKLOAD SET OUT [OPTION]...
train() {
    "$program" "$1" train --data "$data/$2" --out "$scratch/$3" --device cuda "${@:4}"
}

# reaches OUT MEASURE LEAST
reaches() {
    python - "$scratch/$1/metrics.json" "$2" "$3" <<'PYTHON'
import json, sys
metrics = json.load(open(sys.argv[1]))
print(f"{metrics['train_seconds']:.2f} s, {metrics['peak_device_bytes'] / 1e6:.0f} MB")
sys.exit(not metrics["test"][sys.argv[2]] >= float(sys.argv[3]))
PYTHON
}

check_selftest() {
    "$program" selftest --device cuda
}

# cuBLAS's nvjet kernels are left out: racecheck reports a hazard inside one, which is not ours to mend.
check_sanitizers() {
    local tool status=0
    command -v compute-sanitizer || return
    for tool in memcheck racecheck initcheck synccheck; do
        echo "$tool"
        compute-sanitizer --tool $tool --error-exitcode 1 --print-limit 5 \
            --kernel-name-exclude kns=nvjet \
            "$program" selftest --quick --device cuda | grep -v ' ok ' || status=1
    done
    return $status
}

check_umls() {
    train complex umls umls --precision fp32 && reaches umls mrr 0.93 &&
        train complex umls sampled --negatives 40 && reaches sampled mrr 0.9
}

# fb15k PRECISION: the published test MRR is 0.33.
fb15k() {
    train complex FB15k-237 "fb15k-$1" --rank 25 --batch 100 --reg 0.05 --epochs 100 --precision "$1" &&
        reaches "fb15k-$1" mrr 0.32
}

check_fb15k() {
    fb15k fp32
}

# BF16 must reach the same bounds.
check_bf16() {
    train complex umls umls-bf16 --precision bf16 && reaches umls-bf16 mrr 0.93 && fb15k bf16
}

# It is stopped once on the way.
check_icews14() {
    local saving=(--checkpoint-dir "$scratch/saved")
    # shellcheck disable=SC2016
    train graph ICEWS14 icews14 "${saving[@]}" --checkpoint-every 0.1 \
        --checkpoint-command 'kill -TERM $PPID'
    (($? == 143)) && train graph ICEWS14 icews14 "${saving[@]}" && reaches icews14 ndcg 0.638
}

# These share the card, so their times say little.
stage_checks() {
    local checks=(selftest sanitizers umls fb15k bf16 icews14) pids=() i status=0
    for i in "${!checks[@]}"; do
        "check_${checks[i]}" >"$scratch/$i.log" 2>&1 &
        pids[i]=$!
    done
    for i in "${!checks[@]}"; do
        wait "${pids[i]}" || { status=1 && echo "FAILED" >>"$scratch/$i.log"; }
        echo "--- ${checks[i]}" && cat "$scratch/$i.log"
    done
    return $status
}

stage_commands() {
    local base=${BASE_MODEL:-$scratch/base}
    [[ -v BASE_MODEL ]] || "$EROS_BUILD/tests/kg/tiny_model" "$base" || return
    PYTHONDONTWRITEBYTECODE=1 "$here/with-munged.sh" "${PYTHON:-python3}" -u "$here/commands.py" \
        --program "$program" --base "$base" --data "$EROS_BUILD/wordnet" "${options[@]}"
}

# beside_pytorch SCRIPT [OPTION]...
beside_pytorch() {
    python "$here/$1.py" --program "$program" --data "$data" --device cuda "${@:2}" "${options[@]}"
}

# A round is thousands of steps.
stage_complex() {
    beside_pytorch complex --repeats 1
}

stage_graph() {
    beside_pytorch graph
}

stage_scale() {
    python "$here/scale.py" --program "$program" --device cuda "${options[@]}"
}

card_gigabytes() {
    echo $(($(nvidia-smi -i 0 --query-gpu=memory.total --format=csv,noheader,nounits) / 1000))
}

stage_text() {
    local status=0
    python -m pytest -q -p no:cacheprovider -k card "$here/../reference/test_network.py" || status=1
    python "$here/text.py" --device cuda --at-once $(($(card_gigabytes) / 4)) "${options[@]}" &&
        return $status
}

# The reference in FP32 needs 48 GB on the card, all peers at once 75 GB, and the model 15 GB in TMPDIR.
stage_mistral() {
    local gigabytes at_once=1
    gigabytes=$(card_gigabytes) || return
    ((gigabytes >= 48)) || { echo "skipped: the card has less than 48 GB" && return; }
    ((gigabytes < 75)) || at_once=8
    python "$here/text.py" --device cuda --shape mistral-7b --at-once $at_once "${options[@]}"
}

stages=()
while (($#)) && [[ $1 != -- ]]; do
    stages+=("$1")
    shift
done
options=("${@:2}")
set -- "${stages[@]}"
(($#)) || set -- "${STAGES[@]}"
for stage; do
    [[ " ${STAGES[*]} " == *" $stage "* ]] && continue
    echo "Usage: gpu.sh [STAGE]... [-- OPTION...], of the stages: ${STAGES[*]}"
    [[ $stage == --help ]]
    exit
done
nvidia-smi --query-gpu=name,driver_version --format=csv,noheader || exit
failed=()
for stage; do
    echo "=== $stage, at $SECONDS s"
    "stage_$stage" || failed+=("$stage")
done
echo "=== $SECONDS s; failed stages: ${failed[*]:-none}"
((${#failed[@]} == 0))
