# shellcheck shell=bash
# Runs a recipe of doc/frameworks.md as user1, in a project whose environment lies in it.
# The stand-ins for the user's own code stop halfway through a job's first attempt, so the plug is
# always pulled at the same point of the work.

load ../cluster/helpers
load ../cluster/jobs

MANUAL=$BATS_TEST_DIRNAME/../../doc/frameworks.md
# Before a job's first step, some GB may have to be hashed and sent.
START_SECONDS=600

# section HEADING
section() {
    awk -v heading="## $1" '/^## / { inside = $0 == heading } inside' "$MANUAL"
}

# make_project HEADING: each block of that section that starts with a file's name becomes that file.
make_project() {
    section "$1" | awk '
        /^```/ { file = ""; first = /^```./; next }
        first && /^# / { file = $2 }
        { first = 0 }
        file { print >file }'
    section "$1" | sed -n 's/^\$ //p' | grep . >"$BATS_FILE_TMPDIR/command"
    as_root chown -R user1: .
    "$BATS_TEST_DIRNAME/copy-venv.sh" "${FRAMEWORK_ENV:?run make check-frameworks}" .venv
    # Its files are those of the original too.
    as_root find .venv -type d -exec chown user1: {} +
}

# in_project COMMAND: in a shell that has activated the environment. No hub is in reach.
in_project() {
    SANDBOX_TIMEOUT=900 as_user user1 env HF_HUB_OFFLINE=1 \
        bash -c ". .venv/bin/activate && $1"
}

start_recipe() {
    PRINTED=$BATS_FILE_TMPDIR/output
    in_project "$(<"$BATS_FILE_TMPDIR/command")" >"$PRINTED" 2>"$PRINTED.errors" 3>&- &
    recipe=$!
}

is_over() {
    [[ ! -d /proc/$recipe ]]
}

finish_recipe() {
    wait_until 300 is_over
    wait "$recipe"
}

# Prints "JOB NODE" from the line that a stand-in writes to its job's log as it stops.
halfway() {
    grep -rhoP --exclude-dir=.venv --exclude='*.py*' 'job \K\d+ is halfway on \S+' . |
        sed -n '1s/ is halfway on//p' | grep .
}

halfway_or_over() {
    halfway || is_over
}

# has_saved COMMAND...: whether the project's part of the job's newest checkpoint passes this test.
has_saved() {
    rm -rf "$BATS_FILE_TMPDIR/saved"
    as_root eros fetch "$job" "$BATS_FILE_TMPDIR/saved" && env -C "$BATS_FILE_TMPDIR/saved/project" "$@"
}

# pull_plug_once_saved COMMAND...: sets $job.
pull_plug_once_saved() {
    local node
    wait_until $START_SECONDS halfway_or_over
    read -r job node < <(halfway)
    wait_until 90 has_saved "$@"
    sandbox off "$node"
}

# For the tools that run experiment.py with four seeds.
run_sweep() {
    cp "$BATS_TEST_DIRNAME/experiment.py" .
    make_project "$1"
    start_recipe
    pull_plug_once_saved grep -x '1 1 1' progress/2.txt
    finish_recipe
    # No output has been taken for a clash with another job's file, or with the tool's own.
    prints '' find . -name '*.job-*'
}

# Standard input has the four results, which name the attempt that did each step.
each_step_was_done_once() {
    diff - <(printf 'seed %s\n' '1: 1 1 1 1 1 1' '2: 1 1 1 2 2 2' '3: 1 1 1 1 1 1' '4: 1 1 1 1 1 1')
}

teardown() {
    [[ ${BATS_TEST_COMPLETED-} || -n $(reason_to_skip) ]] ||
        find "$BATS_FILE_TMPDIR"/output* . -name .venv -prune -o -type f \
            '(' -name 'output*' -o -name '*.log' -o -name '*_log.*' ')' -exec tail -vn 40 {} +
    cluster_teardown
}

# With PyTorch, 30 GB in some 150,000 files have to be removed, which has taken over two minutes.
teardown_file() {
    SANDBOX_TIMEOUT=600 sandbox_down
}
