#!/usr/bin/env bats
# Inputs, outputs and logs, and whose rights move them.

load helpers
load jobs

setup_file() {
    sandbox_up --disk 128
    [[ -n $(reason_to_skip) ]] || start_overdue_job
}

# Slurm looks at time limits every 30 s, so this job is started first and checked late.
start_overdue_job() {
    cd "$BATS_FILE_TMPDIR" && mkdir overdue && cd overdue && as_root chown user1: . || return
    write_script <<'EOF'
#EROS output partial
trap 'echo saved | tee partial; exit 0' TERM
echo started
sleep 600
EOF
    OVERDUE=$(submit --time=10 -w cmg-cv16 job.sh)
    export OVERDUE
    wait_until 60 grep -s started "slurm-$OVERDUE.out"
    as_root scontrol update "job=$OVERDUE" EndTime=now+2
}

teardown() {
    cluster_teardown
    [[ ${BATS_TEST_COMPLETED-} ]] || cancel_jobs
}

# A line for a script, which then waits until the test calls open_gate.
# shellcheck disable=SC2016
GATE='until [[ -e /var/tmp/gate-$SLURM_JOB_ID ]]; do sleep 0.1; done'

# open_gate ID
open_gate() {
    on_node "$(field "$1" batchhost)" touch "/var/tmp/gate-$1"
}

# Folders of user2's that user1 may not read, and may read but not write.
make_victim() {
    mkdir -m 700 private
    mkdir -m 755 public
    echo secret | tee private/file public/unreadable >public/file
    chmod 600 public/unreadable
    as_root chown -R user2: private public
}

@test "results and log are in the submit directory, and the user's, when sbatch --wait returns" {
    mkdir -p 'my data/자료' 'my data/empty' results
    head -c 5000000 /dev/urandom >'my data/자료/big'
    printf '#!/bin/sh\necho tool\n' >'my data/tool'
    chmod 755 'my data/tool'
    echo old | tee results/kept >results/replaced
    as_root chown user1: results
    write_script <<'EOF'
#EROS input "my data"
#EROS output results
[[ -d "my data/empty" && ! -e job.sh && ! -e results/kept ]] || exit
cp -r "my data" results/
"my data/tool" | tee results/replaced
(umask 077 && touch results/$'two\nlines' undeclared)
EOF
    id=$(submit --wait job.sh)
    diff -r 'my data' 'results/my data'
    prints "tool"$'\n'"eros: not among the outputs, and left on $(field "$id" batchhost): undeclared" \
        cat "slurm-$id.out"
    prints $'old\ntool' cat results/kept results/replaced
    prints 'user1 755' as_root stat -c '%U %a' 'results/my data/tool'
    prints 'user1 600' as_root stat -c '%U %a' results/$'two\nlines'
    prints $'user1\nuser1' as_root stat -c %U "slurm-$id.out" "eros-$id.json"
    [[ ! -e undeclared ]]

    prints "[1,$id,\"default\",\"completed\",0]" \
        jq -c '[.version, .job_id, (.attempts[] | .variant, .outcome, .exit_code)]' "eros-$id.json"
    jq -r '.input_sha256 | to_entries[] | "\(.value)  \(.key)"' "eros-$id.json" | sha256sum --check
    wait_until 30 prints '' on_node "$(field "$id" batchhost)" find /var/spool/eros -name "$id.*"
}

@test "every node gets the inputs, and outputs are gathered from all" {
    echo shared >in
    write_script <<'EOF'
#EROS variant both --nodes=2
#EROS input in
#EROS output out
srun sh -c 'mkdir out; cp in out/$(hostname); cp in out/same; hostname >out/differs'
EOF
    id=$(submit job.sh)
    await_job "$id" COMPLETED
    prints 'cmg-cv16 differs differs.hb5u hb5u same' xargs <<<"$(ls out)"
    prints $'shared\nshared\ncmg-cv16\nhb5u' cat out/{cmg-cv16,hb5u,differs,differs.hb5u}
    grep 'several nodes wrote out/differs; the copy from hb5u is out/differs.hb5u' "slurm-$id.out"
}

@test "inputs are pinned at the first start, and the log keeps every attempt" {
    echo first >in
    write_script <<EOF
#EROS input in
echo "\$EROS_ATTEMPT: \$(<in)"
((EROS_ATTEMPT > 1)) || $GATE
EOF
    id=$(submit -w hb5u job.sh)
    wait_until 60 grep -s '1: first' "slurm-$id.out"
    echo second >in
    as_user user1 scontrol requeue "$id"
    await_job "$id" COMPLETED
    prints $'1: first\n2: first' grep '^[12]:' "slurm-$id.out"
    grep '^eros: .*attempt 2: default on hb5u$' "slurm-$id.out"
}

@test "a job that Slurm requeues gets one SIGTERM, and time to save" {
    write_script <<EOF
#EROS variant only
cd "\$EROS_CHECKPOINT_DIR" && [[ -e saved ]] && echo resumed && exit
trap 'echo signalled; trap "echo signalled" TERM; sleep 3 && touch saved && eros checkpoint; exit' TERM
echo started
$GATE
EOF
    id=$(submit job.sh)
    wait_until 60 grep -s started "slurm-$id.out"
    as_user user1 scontrol requeue "$id"
    await_job "$id" COMPLETED
    prints $'signalled\nresumed' grep -xE 'signalled|resumed' "slurm-$id.out"
}

@test "a cancelled job's late output does not replace a later job's" {
    write_script <<EOF
#EROS output model
echo "\$1" | tee model
[[ \$1 == good ]] || $GATE
EOF
    id=$(submit -w hb5u job.sh partial)
    wait_until 60 grep -s partial "slurm-$id.out"
    sandbox cut hb5u
    as_user user1 scancel "$id"
    submit --wait --begin=now+2 -w cmg-cv16 job.sh good # the attempt's start is kept in seconds
    sandbox mend hb5u
    wait_until 60 test -e "eros-$id.json"
    prints $'good\npartial' cat model "model.job-$id"
    grep "model has changed since the job began; the job's copy is model.job-$id" "slurm-$id.out"
    switch_on hb5u
}

@test "cancelling a job ends the reading of its inputs" {
    as_user user1 mkdir data
    as_user user1 truncate -s 64M data/hollow-{1..5000} # minutes of hashing, and they take no room
    write_script <<<$'#EROS input data\n#EROS output result\ntrue'
    open_inputs() { find "/proc/$(sandbox pid eros erosd)/fd" -lname '*/hollow-*' | wc -l; }
    id=$(submit job.sh)
    wait_until 60 prints 1 open_inputs
    as_user user1 scancel "$id"
    wait_until 60 prints cancelled jq -r '.attempts[].outcome' "eros-$id.json"
    prints 0 open_inputs
    rm -r data
}

@test "a log that becomes unwritable does not hold the results back" {
    write_script <<<$'#EROS output made\necho started\n'"$GATE"$'\necho result | tee made'
    id=$(submit -o log job.sh)
    wait_until 60 grep -s started log
    rm log && mkdir log
    open_gate "$id"
    await_job "$id" COMPLETED
    prints result cat made
}

@test "an input that lies among the outputs does not overwrite the user's later edit" {
    echo before >notes
    write_script <<<$'#EROS input .\n#EROS output .\necho started | tee made\n'"$GATE"
    id=$(submit job.sh)
    wait_until 60 grep -s started "slurm-$id.out"
    echo edited >notes
    open_gate "$id"
    await_job "$id" COMPLETED
    prints $'edited\nstarted\nstarted' cat notes made "slurm-$id.out"
}

@test "without an output line all that the job changed comes home, but replaces no edit" {
    as_user user1 sh -c 'mkdir .git && echo old | tee .git/HEAD same changed edited >results'
    as_user user1 ln -s nobody@nowhere '.#lock'
    as_user user1 ln -s same alias
    write_script <<EOF
#EROS input .
#EROS exclude .git *.tmp
[[ -L alias && -L '.#lock' && ! -e .git ]] || exit
mkdir -p step-100 __pycache__ && mkfifo pipe && ln -s "\$PWD/step-100" latest
echo job | tee changed edited new step-100/model __pycache__/a.pyc b.tmp
$GATE
EOF
    stamp=$(stat -c %z same)
    id=$(submit job.sh)
    wait_until 60 grep -s job "slurm-$id.out"
    echo user | as_user user1 tee edited new
    open_gate "$id"
    await_job "$id" COMPLETED
    prints 'job user job user job job' xargs <<<"$(cat changed {edited,new}{,".job-$id"} latest/model)"
    prints "$stamp" stat -c %z same
    prints "$PWD/step-100" readlink latest
    [[ ! -e __pycache__ && ! -e b.tmp && ! -e pipe && ! -e eros-$id.json ]]
    prints 2 grep -c '^eros: ' "slurm-$id.out"
    run -1 as_user user1 eros fetch "$id" --undelivered
}

@test "implicit outputs spare what did not travel, go through links, and give way to folders" {
    as_user user1 sh -ec 'mkdir -p p/d2f p/runs/x && echo old | tee cfg p/f2d p/d2f/a >p/runs/x/all
        ln -s ../cfg p/cfg && printf "input .\nexclude runs\n" >p/.eros'
    cd p/runs/x
    id=$(submit --wait --wrap 'echo 1 | tee -a all res ../../cfg; cd ../..; rm -r d2f f2d
        mkdir f2d; echo 1 | tee d2f f2d/a zz')
    prints 'old 1 1' xargs <<<"$(cat all "all.job-$id" res)"
    grep "all did not travel, .*output.*; the job's copy is all.job-$id" "slurm-$id.out"
    submit --wait --wrap 'echo 2 >res'
    prints 2 cat res*
    cd ../..
    [[ -L cfg ]]
    prints 'old 1 old old 1 1 1' xargs <<<"$(cat ../cfg d2f/a f2d "d2f.job-$id" "f2d.job-$id/a" zz)"
    write_script <<<$'#EROS live cfg\necho 2 >>cfg\n'"$GATE"
    id=$(submit job.sh)
    wait_until 60 grep -s 2 "cfg.job-$id"
    open_gate "$id"
    await_job "$id" COMPLETED
    [[ -L cfg ]]
    prints $'old\n1\n2' cat ../cfg
}

@test "of two jobs that run at once and write one name, the later to end wins" {
    write_script <<<$'#EROS output model\necho "$1" | tee model\n[[ $1 == quick ]] || '"$GATE"
    id=$(submit -w hb5u job.sh slow)
    wait_until 60 grep -s slow "slurm-$id.out"
    submit --wait -w cmg-cv16 job.sh quick
    open_gate "$id"
    await_job "$id" COMPLETED
    prints slow cat model*
}

@test "a job's files outside the submit directory travel, and are named by their full paths" {
    as_user user1 mkdir project data
    echo given | tee data/in >data/stdin
    base=$PWD
    cd project
    write_script <<<"#EROS input $base/data/in"$'\n#EROS output absent\n'"cat - $base/data/in | tee a >$base/data/b"
    id=$(submit -i "$base/data/stdin" job.sh)
    wait_until 60 grep -s -- --undelivered "slurm-$id.out"
    grep "not among the outputs, and left on .*: $base/data/b, a$" "slurm-$id.out"
    prints "$base/data/in $base/data/stdin" jq -r '.input_sha256 | keys | join(" ")' "eros-$id.json"
    as_user user1 eros fetch "$id" --undelivered rest
    prints $'given\ngiven\ngiven\ngiven' cat rest/a "rest$base/data/b"
}

@test "what srun appends to the log's own file is in the log once, from every attempt" {
    write_script <<EOF
#SBATCH --open-mode=append --output=runs/%j/0.out
#EROS input .
echo "script \$EROS_ATTEMPT"
srun --open-mode=append --output=runs/%j/%t.out echo "task \$EROS_ATTEMPT"
((EROS_ATTEMPT > 1)) || $GATE
EOF
    id=$(submit -w hb5u job.sh)
    wait_until 60 grep -s 'task 1' "runs/$id/0.out"
    as_user user1 scontrol requeue "$id"
    await_job "$id" COMPLETED
    prints $'script 1\ntask 1\nscript 2\ntask 2' grep -E '^(script|task) ' "runs/$id/0.out"
    prints 0.out ls "runs/$id"
}

@test "a missing input fails the job by name, and a missing output is noted" {
    write_script input.sh <<<$'#EROS input absent\necho ran'
    write_script output.sh <<<$'#EROS output absent\necho ran'
    no_input=$(submit input.sh)
    no_output=$(submit output.sh)
    await_job "$no_input" FAILED
    prints 66:0 exit_code_of "$no_input"
    prints "eros: the job cannot start: input: $PWD/absent: No such file or directory" \
        cat "slurm-$no_input.out"
    await_job "$no_output" COMPLETED
    prints $'ran\n'"eros: the job wrote no output 'absent'" cat "slurm-$no_output.out"
}

@test "past a limit, the outputs that fit come back and the job fails" {
    write_script <<'EOF'
#EROS output out
mkdir -p "out/$(printf 'd/%.0s' {1..70})" && echo kept | tee out/a >out/z
EOF
    run -74 submit --wait job.sh
    prints $'kept\nkept' cat out/a out/z
    grep '^eros: left on .* is more than 64 folders deep' "slurm-$output.out"
}

@test "the log and outputs of a failed job come back" {
    write_script <<<$'#EROS output partial\necho half >partial; echo oops >&2; exit 3'
    id=$(submit job.sh)
    await_job "$id" FAILED
    prints $'half\noops' cat partial "slurm-$id.out"
    prints 'failed 3' jq -r '.attempts[] | "\(.outcome) \(.exit_code)"' "eros-$id.json"
}

@test "the log and outputs of a cancelled job come back, with its last words" {
    write_script <<EOF
#EROS output partial
trap 'echo saved | tee partial; exit 0' TERM
echo started
$GATE
EOF
    id=$(submit job.sh)
    wait_until 60 grep -s started "slurm-$id.out"
    as_user user1 scancel "$id"
    wait_until 60 prints cancelled jq -r '.attempts[].outcome' "eros-$id.json"
    prints saved cat partial
    grep -x saved "slurm-$id.out"
    grep "JOB $id .*CANCELLED" "slurm-$id.out"
    await_job "$id" CANCELLED
}

@test "the logs grow while the job runs, under the names that -o and -e give" {
    as_user user1 mkdir 'my%20jobs' && cd 'my%20jobs'
    write_script <<<$'#EROS variant only\necho out; echo err >&2\n'"$GATE"$'\necho end'
    id=$(submit -J name -o '%x-%u-%j.log' -e '%5j.err' job.sh)
    wait_until 60 prints $'out\nerr' cat "name-user1-$id.log" "$(printf %05d "$id").err"
    job_is "$id" RUNNING
    open_gate "$id"
    await_job "$id" COMPLETED
    prints $'out\nend' cat "name-user1-$id.log"
}

@test "a script that opens /dev/stderr anew loses nothing of its log" {
    write_script <<EOF
#EROS variant only
echo a long first line
$GATE
echo two
echo three >/dev/stderr
echo four | tee /dev/stderr
EOF
    id=$(submit job.sh)
    wait_until 60 grep -s first "slurm-$id.out"
    open_gate "$id"
    await_job "$id" COMPLETED
    prints $'a long first line\ntwo\nthree\nfour\nfour' cat "slurm-$id.out"
}

@test "a long log arrives once and in order, though erosd and the agent are killed meanwhile" {
    write_script <<<$'#EROS variant only\nseq 300000\n'"$GATE"$'\nseq 300001 600000'
    id=$(submit -w hb5u job.sh)
    wait_until 60 test -s "slurm-$id.out"
    kill -KILL "$(sandbox pid eros erosd)" "$(sandbox pid hb5u eros-agent)"
    open_gate "$id"
    await_job "$id" COMPLETED
    seq 600000 | cmp - "slurm-$id.out"
}

@test "a reader who locks the log does not hold the job up" {
    write_script <<<$'#EROS variant only\necho done'
    as_user user1 touch log
    exec {lock}<log
    flock "$lock"
    await_job "$(submit -o log job.sh)" COMPLETED
    prints 'done' cat log
}

@test "a symbolic link is followed as far as the user's own rights go" {
    make_victim
    ln -s public/file allowed
    ln -s private/file in-closed-folder
    ln -s public/unreadable closed-file
    mkdir nested && ln -s ../private nested/link
    ln -s /var/lib/eros/private/state.db state
    ln -s /proc/self/root/etc/munge/munge.key key
    declare -A jobs
    for input in allowed in-closed-folder closed-file nested state key; do
        write_script <<<"#EROS input $input"$'\necho ran; cat *'
        jobs[$input]=$(submit -o "$input.log" job.sh)
    done
    await_job "${jobs[allowed]}" COMPLETED
    prints $'ran\nsecret' cat allowed.log
    for input in in-closed-folder closed-file nested state key; do
        await_job "${jobs[$input]}" FAILED
        prints 66:0 exit_code_of "${jobs[$input]}"
        [[ $(<"$input.log") == 'eros: the job cannot start: input: '*@(denied|'nothing that can be read') ]]
    done
}

@test "on the node, a link among the outputs does not fetch what the user cannot read" {
    on_node hb5u sh -c 'umask 077; echo secret >/var/tmp/closed; mkdir /var/tmp/shut'
    write_script <<'EOF'
#EROS output out
mkdir out && echo mine >real
ln -s ../real /var/tmp/closed /var/tmp/shut /etc/munge/munge.key out/
EOF
    id=$(submit -w hb5u job.sh)
    await_job "$id" FAILED
    prints out/real find out ! -type d
    prints mine cat out/real
    grep '^eros: left on hb5u: .*out/closed: Permission denied' "slurm-$id.out"
    run as_user user1 eros fetch "$id" --undelivered rest
    prints rest/real find rest ! -type d
}

@test "nor what lies in a home that the job does not see" {
    on_node hb5u sh -c 'install -d -o user2 /home/owner && echo secret >/home/owner/diary'
    write_script <<<$'#EROS output out\nmkdir out; ln -s /home/owner/diary /home/owner /home out/'
    id=$(submit --wait -w hb5u job.sh)
    on_node hb5u rm -r /home/owner
    grep '^eros: left on hb5u: .*out/diary: a symbolic link leads to nothing' "slurm-$id.out"
    run -1 grep -R secret out
}

@test "a link that one node delivers does not lead another node's files away" {
    as_user user1 mkdir elsewhere
    write_script <<'EOF'
#EROS variant both --nodes=2
srun bash -c 'if ((SLURM_NODEID == 0)); then ln -s elsewhere out; else mkdir out; touch out/file; fi'
EOF
    submit --wait job.sh
    prints elsewhere readlink out
    prints ./out.hb5u/file find . -name file
}

@test "outputs do not reach another user's files by a link, and are delivered once it is gone" {
    make_victim
    ln -s public out
    write_script <<<$'#EROS output out\nmkdir -p out; echo mine | tee out/file >out/new'
    id=$(submit job.sh)
    await_job "$id" FAILED
    prints 74:0 exit_code_of "$id"
    grep 'cannot write .*/out/file: Permission denied; the results are kept' "slurm-$id.out"
    prints $'file\nunreadable' ls -A public
    prints secret cat public/file
    rm out
    wait_until 60 prints $'mine\nmine' cat out/file out/new
}

@test "an output replaces a link of its name, not the link's target" {
    make_victim
    ln -s public/file out
    write_script <<<$'#EROS output out\necho mine >out'
    await_job "$(submit job.sh)" COMPLETED
    prints $'mine\nsecret' cat out public/file
}

@test "the log and standard input do not reach another user's files, by .. or by a link" {
    make_victim
    as_user user1 mkdir below
    ln -s public/file link
    write_script <<<$'#EROS variant only\necho ran; cat'
    ids=("$(submit -o link job.sh)" "$(submit -D below -e ../public/file job.sh)"
    "$(submit -o public/new job.sh)" "$(submit -i private/file -o in.log job.sh)"
    "$(submit -D below -i ../private/file -o ../up.log job.sh)")
    for id in "${ids[@]}"; do
        await_job "$id" FAILED
    done
    prints secret cat public/file
    [[ ! -e public/new ]]
    grep 'private/file: Permission denied' in.log
    grep 'cannot read the standard input' up.log
}

@test "another user cannot look into a job's scratch" {
    write_script <<<$'#EROS variant only\necho "$EROS_CHECKPOINT_DIR"\n'"$GATE"
    id=$(submit -w hb5u job.sh)
    wait_until 60 test -s "slurm-$id.out"
    folder=$(<"slurm-$id.out")
    on_node hb5u --user user1 cat "$folder/../stdout"
    run -1 on_node hb5u --user user2 cat "$folder/../stdout"
    [[ $output == *'Permission denied' ]]
    prints 600 on_node hb5u --user user1 sh -c 'cd /var/spool/eros/inbox; : >new; stat -c %a new'
    open_gate "$id"
}

@test "the log and outputs of a job that ran out of time come back" {
    cd "$BATS_FILE_TMPDIR/overdue"
    await_job "$OVERDUE" TIMEOUT
    wait_until 60 prints timeout jq -r '.attempts[].outcome' "eros-$OVERDUE.json"
    prints saved cat partial
    grep -x saved "slurm-$OVERDUE.out"
    grep 'DUE TO TIME LIMIT' "slurm-$OVERDUE.out"
}

@test "an input that the controller's disk could never hold fails the job, with the sizes" {
    truncate -s 1T huge
    write_script <<<$'#EROS input huge\necho ran'
    id=$(submit job.sh)
    await_job "$id" FAILED
    grep 'input: huge: no room for 1048576 MiB in .*, which has [0-9]* MiB' "slurm-$id.out"
}

@test "inputs and outputs wait for room on the controller, say so, and hold up no other job" {
    free_kib=$(as_root df -k --output=avail /var/lib/eros | tail -1)
    as_root fallocate -l $((free_kib - 16000))K /var/lib/eros/filler
    write_script <<<$'#EROS output big\nhead -c 60000000 /dev/urandom >big'
    id=$(submit job.sh)
    wait_until 60 grep -s 'output big: no room for 57 MiB .*; it waits on its node' "slurm-$id.out"
    truncate -s 20M in
    write_script <<<$'#EROS input in\nstat -c %s in'
    reader=$(submit job.sh)
    wait_until 60 grep -s 'cannot start yet: input: in: no room for 20 MiB' "slurm-$reader.out"
    wait_until 30 prints 2 status_of '[.jobs[] | select(.note | test("no room"))] | length'
    write_script <<<$'#EROS output small\necho passed >small'
    submit --wait job.sh
    prints passed cat small
    job_is "$id" RUNNING
    as_root rm /var/lib/eros/filler
    await_job "$id" COMPLETED
    prints 60000000 stat -c %s big
    prints 1 grep -c . "slurm-$id.out"
    await_job "$reader" COMPLETED
    prints 20971520 tail -n +2 "slurm-$reader.out"
}

@test "a job that fills its node's disk and cannot be requeued still ends, with its outputs" {
    write_script <<<$'#EROS output out\necho kept >out; trap "" TERM; cat /dev/zero >filler; sleep 2'
    id=$(submit --no-requeue -w hb5u job.sh)
    await_job "$id" FAILED
    prints kept cat out
    wait_until 60 eros_sees hb5u on
}

@test "a user's links do not lead the agent's writes out of scratch" {
    # The large input comes first and slowly, which leaves time to put links in the way.
    head -c 4000000 /dev/urandom >big
    mkdir -p folder/new && echo input | tee file >folder/new/file
    as_root tc qdisc replace dev eth0 root tbf rate 1mbit burst 32k latency 50ms
    on_node hb5u --user user1 mkdir /var/tmp/outside
    write_script file.sh <<<$'#EROS input big\n#EROS input file\necho ran'
    write_script folder.sh <<<$'#EROS input big\n#EROS input folder\necho ran'
    declare -A targets=([file]=/var/tmp/outside/file [folder]=/var/tmp/outside) jobs
    for name in file folder; do
        jobs[$name]=$(submit --no-requeue -w hb5u -o $name.log $name.sh)
    done
    for name in file folder; do
        wait_until 60 on_node hb5u --user user1 sh -c \
            "cd /var/spool/eros/${jobs[$name]}.*/job/work && ln -s ${targets[$name]} $name"
    done
    as_root tc qdisc delete dev eth0 root
    for name in file folder; do
        wait_until 60 grep -E "ran|cannot stage" $name.log
    done
    prints '' on_node hb5u ls /var/tmp/outside
    grep 'cannot stage.*/work/file: Too many levels of symbolic links' file.log
}

@test "a path stays text in the logs" {
    mkdir in && install -m 0 /dev/null in/$'a\neros: forged\e[2J'
    write_script <<<$'#EROS input in\necho ran'
    id=$(submit job.sh)
    await_job "$id" FAILED
    refusal="input: $PWD/in/a?eros: forged?[2J: Permission denied"
    prints "eros: the job cannot start: $refusal" cat "slurm-$id.out"
    grep -F "erosd: job $id: $refusal" "$EROS_SANDBOX/eros/log/erosd.log"
}

@test "a job that Slurm fails while a full disk interrupts it is requeued" {
    local id node
    command -v python3 || skip 'calling libslurm needs python3'
    write_script <<'EOF'
#EROS variant only
((EROS_ATTEMPT == 1)) || { echo resumed; exit; }
trap '' TERM
echo started
until [[ -e /tmp/go ]]; do sleep 0.1; done
EOF
    id=$(submit job.sh)
    wait_until 60 grep -s started "slurm-$id.out"
    node=$(field "$id" batchhost)
    sandbox fill "$node"
    wait_until 60 grep "job $id: stopping .* disk is full" "$EROS_SANDBOX/eros/log/erosd.log"
    complete_with_failure "$id"
    sandbox free "$node"
    on_node "$node" touch /tmp/go
    wait_until 30 grep -x resumed "slurm-$id.out"
    await_job "$id" COMPLETED
}
