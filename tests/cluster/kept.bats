#!/usr/bin/env bats
# A checkpoint is its user's: how it comes back, and what is kept of a job that is over.
# shellcheck disable=SC2154,SC2016 # work.bash sets $id

load helpers
load jobs
load work

setup_file() {
    sandbox_up --slurm-conf MinJobAge=5 --eros-conf '[cluster]' --eros-conf 'KeepFor = 2m'
    [[ -n $(reason_to_skip) ]] || start_slow_jobs
}

teardown() {
    cluster_teardown
}

# These take minutes of waiting, so they are started first and checked last.
start_slow_jobs() {
    cd "$BATS_FILE_TMPDIR" && mkdir slow && cd slow && as_root chown user1: . || return
    write_script expires.sh <<<$'#EROS variant only\necho expiring >"$EROS_CHECKPOINT_DIR/x"; eros checkpoint --wait; exit 1'
    write_script continues.sh <<'EOF'
#EROS continue 1
cd "$EROS_CHECKPOINT_DIR"
echo "attempt $EROS_ATTEMPT has" *
trap 'touch "saved-$EROS_ATTEMPT"; eros checkpoint; exit' TERM
sleep 600 & wait
EOF
    EXPIRES=$(submit expires.sh) CONTINUES=$(submit --time=1 continues.sh)
    export EXPIRES CONTINUES
}

is_forgotten() {
    ! as_root scontrol show job "$1"
}

last_outcome_is() {
    prints "$1" jq -r '.attempts[-1].outcome' <(as_user user1 eros status --job "$id" --json)
}

@test "a checkpoint comes back with its links, times and modes, to the next attempt and to its user" {
    write_script <<'EOF'
#EROS variant only
describe() { find . -mindepth 1 ! -type l -printf '%p %y %m %T@\n' -o -type l -printf '%p -> %l\n' | sort; }
cd "$EROS_CHECKPOINT_DIR"
((EROS_ATTEMPT == 1)) || { describe | sed "s|$PWD|ROOT|; s/^/after /"; cat full/weights; exit 1; }
mkdir -p 10/empty && echo weights >10/weights && touch -d @981173106.789 10/weights
chmod 440 10/weights && chmod 550 10
ln -s 10 latest && ln -s "$PWD/10" full && ln -s /nowhere dangling && ln -s /etc outside
describe | sed "s|$PWD|ROOT|; s/^/before /"
eros checkpoint && scontrol requeue "$SLURM_JOB_ID" && sleep 600
EOF
    start job.sh
    await_log EROS_RESUME
    prints 7 grep -c ^before "slurm-$id.out"
    diff <(sed -n 's/^before //p' "slurm-$id.out") <(sed -n 's/^after //p' "slurm-$id.out")
    grep -x weights "slurm-$id.out"
    as_user user1 eros fetch "$id"
    prints "10 $PWD/checkpoint-$id/10" xargs <<<"$(readlink "checkpoint-$id"/{latest,full})"
    prints '440 981173106' stat -c '%a %Y' "checkpoint-$id/10/weights"
}

@test "after a failure soon after resuming, the checkpoint before is tried, and only once" {
    write_script <<'EOF'
#EROS variant only
cd "$EROS_CHECKPOINT_DIR"
((EROS_ATTEMPT == 1)) || { echo "resumed from $(cat model)"; grep -qx "$1" model; exit; }
for model in oldest good torn; do echo $model >model && eros checkpoint; done
scontrol requeue "$SLURM_JOB_ID" && sleep 600
EOF
    start job.sh good
    wait_until 60 last_outcome_is completed
    prints $'resumed from torn\nresumed from good' grep ^resumed "slurm-$id.out"
    grep '^eros: the script failed .* so the checkpoint before is tried; attempt 3' "slurm-$id.out"

    start job.sh none
    await_log EROS_RESUME
    prints $'resumed from torn\nresumed from good' grep ^resumed "slurm-$id.out"
    as_user user1 eros fetch "$id" newest
    as_user user1 eros fetch "$id" --previous older
    prints $'torn\ngood' cat newest/model older/model
}

@test "a running job's checkpoint can be fetched, and a cancelled one's goes to its user's next job" {
    write_script <<<$'#EROS variant first\necho 5 >"$EROS_CHECKPOINT_DIR/step"; eros checkpoint; echo saved; sleep 600'
    start job.sh
    await_log ^saved
    wait_until 30 kept_shows '.items | length' 1
    as_user user1 eros fetch "$id" running
    prints 5 cat running/step
    as_user user1 scancel "$id"
    await_log EROS_RESUME
    [[ $(tail -n 1 "slurm-$id.out") == "eros: "*"'eros fetch $id'"*"'EROS_RESUME=$id sbatch"* ]]
    wait_until 90 is_forgotten "$id"

    mkdir -m 777 other && cd other
    write_script <<<$'#EROS variant next\necho "$(cat "$EROS_CHECKPOINT_DIR/step") of $EROS_CHECKPOINT_VARIANT"'
    EROS_RESUME=$id submit -o own.log job.sh
    wait_until 60 prints '5 of first' cat own.log
    run -1 as_user user2 eros fetch "$id"
    [[ $output == *"nothing is kept of a job $id of yours" ]]
    EROS_RESUME=$id as_user user2 sbatch -o stranger.log job.sh
    wait_until 60 grep "^eros: the job cannot start: EROS_RESUME: nothing is kept of a job $id" stranger.log
}

@test "a job that completes leaves no checkpoint" {
    write_script <<<$'#EROS variant only\ntouch "$EROS_CHECKPOINT_DIR/x"; eros checkpoint --wait'
    start job.sh
    wait_until 60 as_user user1 sh -c "eros why $id | grep \"as 'completed'\""
    run -1 as_user user1 eros fetch "$id"
    [[ ! -s slurm-$id.out ]]
}

@test "what a job wrote stays fetchable while an output is missing or unreadable" {
    echo given >in
    write_script <<<$'#EROS output out\nmkdir out; echo kept | tee out/open >out/shut; chmod 0 out/shut'
    start job.sh
    await_log "^eros: .*eros fetch $id --undelivered$"
    prints 'failed 74' jq -r '.attempts[] | "\(.outcome) \(.exit_code)"' "eros-$id.json"
    prints open ls out
    as_user user1 eros fetch "$id" --undelivered rest
    prints kept cat rest/out/shut

    # An output's folder is in scratch, empty, if the submit directory has it.
    as_user user1 mkdir results
    for declared in absent results; do
        write_script <<<"#EROS input in"$'\n'"#EROS output $declared"$'\nmkdir elsewhere; echo kept >elsewhere/model'
        start job.sh
        await_log "^eros: .*eros fetch $id --undelivered$"
        grep "^eros: the job wrote no output '$declared'" "slurm-$id.out"
        as_user user1 eros fetch "$id" --undelivered
        prints "undelivered-$id/elsewhere/model" find "undelivered-$id" -type f
    done
}

# With an empty "project" in it. The job before may still be writing its record to the last one.
enter_new_folder() {
    cd "$(as_user user1 mktemp -dp "$BATS_TEST_TMPDIR")" || return
    as_user user1 mkdir project
}

@test "a submit directory that is moved or removed loses no log, nor does a log that cannot be written" {
    for change in 'mv project moved' 'rm -r project' 'chmod 0 project'; do
        enter_new_folder
        write_script <<<$'#EROS variant only\necho first\n'"$GATE"$'\necho last'
        start -w hb5u -D project job.sh
        wait_until 60 grep -s first "project/slurm-$id.out"
        $change
        open_gate hb5u
        log=project/slurm-$id.out
        if [[ $change == chmod* ]]; then
            wait_until 30 as_user user1 eros fetch "$id" --undelivered
            log=undelivered-$id/stdout
        fi
        wait_until 30 prints $'first\nlast' cat "$log"
    done
}

@test "a log that vanishes is whole again at the end, though the job prints nothing more" {
    for change in 'rm -r project' 'rm project/out project/err'; do
        enter_new_folder
        write_script <<<$'#EROS variant only\necho out; echo err >&2\n'"$GATE"
        start -w hb5u -D project -o out -e err job.sh
        wait_until 60 prints $'out\nerr' cat project/out project/err
        $change
        open_gate hb5u
        wait_until 30 prints $'out\nerr' cat project/out project/err
    done
}

@test "what a job wrote stays fetchable if an output is a dangling link" {
    write_script <<<$'#EROS output out\nmkdir out; ln -s ../wieghts out/model; echo kept >weights'
    start job.sh
    await_log "^eros: .*eros fetch $id --undelivered$"
    as_user user1 eros fetch "$id" --undelivered rest
    prints kept cat rest/weights
}

@test "a signal that a script sends itself is no interruption" {
    for ending in "trap 'kill 0' EXIT" "trap 'trap \"\" TERM; kill 0' EXIT" 'trap "" TERM; kill $PPID'; do
        write_script <<<$'#EROS output out\nsleep 600 &\necho "run $EROS_ATTEMPT" >out\n'"$ending"
        start job.sh
        wait_until 60 test -e "eros-$id.json"
        prints 1 jq '.attempts | length' "eros-$id.json"
        prints 'run 1' cat out
        rm out
    done
}

@test "continue requeues a job before its time limit, as often as it says" {
    cd "$BATS_FILE_TMPDIR/slow"
    id=$CONTINUES
    await_log EROS_RESUME 180
    prints $'attempt 1 has *\nattempt 2 has saved-1' grep ^attempt "slurm-$id.out"
    grep '^eros: the time limit is near; continuation 1 of 1; attempt 2' "slurm-$id.out"
    last_outcome_is timeout
    as_user user1 eros fetch "$id"
    prints $'saved-1\nsaved-2' ls "checkpoint-$id"
}

@test "after KeepFor a checkpoint is gone" {
    cd "$BATS_FILE_TMPDIR/slow"
    grep -E 'checkpoint is kept for (2m|1m5[0-9]s)' "slurm-$EXPIRES.out"
    wait_until 180 prints 1 sh -c "grep -rqx expiring '$EROS_SANDBOX'/eros/var/lib/eros; echo \$?"
    run -1 as_user user1 eros fetch "$EXPIRES"
}
