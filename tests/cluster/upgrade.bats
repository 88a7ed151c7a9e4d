#!/usr/bin/env bats
# A cluster of the last release is upgraded as CHANGELOG.md says, with jobs at every stage.
# EROS_TEST_RELEASED names that release's `make stage`, which must have this build's prefix.
# shellcheck disable=SC2154,SC2016 # work.bash sets $id

load helpers
load jobs
load work

# A sandbox runs the programs beside it, so ours is laid over a copy of the release.
setup_file() {
    [[ -d ${EROS_TEST_RELEASED-} ]] || return 0
    export OURS=$EROS_BUILD/stage INSTALLED=$BATS_FILE_TMPDIR/stage
    cp -a "$EROS_TEST_RELEASED" "$INSTALLED"
    env -C "$OURS" find . '(' -name eros-sandbox -o -path '*/sandbox/*' ')' -type f \
        -exec cp --parents {} "$INSTALLED" ';'
    EROS_TEST_BINDIR=$(dirname "$(find "$INSTALLED" -type f -name eros-sandbox -perm -u+x)")
    export EROS_TEST_BINDIR
    sandbox_up --node third --eros-conf '[cluster]' --eros-conf 'Port = 6820'
}

setup() {
    [[ -d ${EROS_TEST_RELEASED-} ]] || skip 'EROS_TEST_RELEASED names no staged release'
    cluster_setup
}

# Bats runs these two after a skip as well.
teardown() {
    [[ ${EROS_SANDBOX-} ]] || return 0
    cluster_teardown
    cancel_jobs
}

teardown_file() {
    [[ ! ${EROS_SANDBOX-} ]] || sandbox_down
}

# install_on HOST DAEMON: as a package does, which then reloads the daemon.
install_on() {
    local files
    files=$(env -C "$OURS" find . -type f '(' -name eros -o -name "$2" -o -name eros-launch -o \
        -name '*.so' ')' -perm -u+x -printf '%P\n')
    tar -C "$OURS" -cT - <<<"$files" | on_node "$1" tar -C /var/spool -x
    for file in $files; do
        # The release's slurm.conf names no plugin that it lacks.
        [[ -e $INSTALLED/$file ]] || continue
        on_node "$1" mount --bind "/var/spool/$file" "/$file"
    done
    kill -HUP "$(sandbox pid "$1" "$2")"
}

says_to_upgrade() {
    as_user user1 eros status --all | grep "^$1 .*upgrade its eros-agent"
}

# Its node's plug is pulled before its commit is home.
start_unsent() {
    write_script unsent.sh <<'EOF'
#EROS variant only
cd "$EROS_CHECKPOINT_DIR"
((EROS_ATTEMPT == 1)) || { sha256sum --check sum; exit; }
head -c 20M /dev/urandom >weights && sha256sum weights >sum && eros checkpoint && echo committed
sleep 600
EOF
    sandbox shape third 100mbit/1mbit
    start -w third unsent.sh
    await_log ^committed
    unsent=$id
    sandbox off third
    sandbox shape third none
}

start_undelivered() {
    mkdir -m 755 shut
    write_script undelivered.sh <<<$'#EROS output shut\necho late >shut/result'
    run -74 submit --wait undelivered.sh
}

@test "jobs that wait, run or have undelivered results go on, and the history stays" {
    echo given >in
    write_script <<EOF
#EROS input in
#EROS output out
mkdir -p out && cd "\$EROS_CHECKPOINT_DIR"
echo "attempt \$EROS_ATTEMPT has \$(cat "\$OLDPWD/in") and" \$(cat step 2>/dev/null)
((EROS_ATTEMPT > 1)) || { echo 41 >step && eros checkpoint --wait && echo saved; } || exit
[[ \$1 != wait ]] || ((EROS_ATTEMPT > 1)) || $GATE
echo 42 >step && eros checkpoint --wait && cp step "\$OLDPWD/out/\$SLURM_JOB_ID"
EOF
    ended=$(submit --wait job.sh)
    history=$(as_user user1 eros status --job "$ended" --json)
    start_undelivered
    start -w cmg-cv16 job.sh wait
    await_log ^saved
    waiting=$id
    switch_off cmg-cv16
    start_unsent
    await_job "$waiting" PENDING
    start -w hb5u job.sh wait
    await_log ^saved
    unstarted=$(submit --hold job.sh)
    echo changed >in

    install_on eros erosd
    sandbox stop eros slurmctld
    sandbox start eros slurmctld
    wait_until 60 says_to_upgrade hb5u
    prints "$history" as_user user1 eros status --job "$ended" --json
    as_user user1 eros fetch "$waiting" fetched
    prints 41 cat fetched/step
    chmod 777 shut
    wait_until 60 prints late cat shut/result

    install_on hb5u eros-agent
    wait_until 60 eros_sees hb5u on
    open_gate hb5u
    await_job "$id" COMPLETED
    prints $'attempt 1 has given and\nsaved\n42' cat "slurm-$id.out" "out/$id"

    cp -a --remove-destination "$OURS/." "$INSTALLED"
    sandbox stop hb5u eros-agent
    sed -i '/^Port = /d' "$EROS_SANDBOX/etc/slurm/eros.conf"
    sandbox stop eros erosd
    sandbox start eros erosd
    sandbox start hb5u eros-agent
    sandbox on cmg-cv16
    sandbox on third
    as_user user1 scontrol release "$unstarted"
    await_job "$waiting" COMPLETED
    await_job "$unstarted" COMPLETED
    grep -x 'attempt 2 has given and 41' "slurm-$waiting.out"
    prints 1 grep -cx saved "slurm-$waiting.out"
    prints $'interrupted\ncompleted' jq -r '.attempts[].outcome' "eros-$waiting.json"
    prints $'42\n42' cat "out/$waiting" "out/$unstarted"
    wait_until 60 grep -x 'weights: OK' "slurm-$unsent.out"
}
