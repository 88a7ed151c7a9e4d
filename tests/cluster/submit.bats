#!/usr/bin/env bats
# What job_submit/eros makes of a script, with both nodes on.

load helpers
load jobs

setup_file() {
    sandbox_up
}

teardown() {
    cluster_teardown
    cancel_jobs
}

write_two_variants() {
    write_script <<'EOF'
#SBATCH --mem=1G --time=30
#EROS variant big   --nodes=2 --gpus-per-node=1 --cpus-per-task=2 --mem=3G --time=2:00:00 --vram=7G
#EROS variant small --nodes=1
echo "$EROS_VARIANT, attempt $EROS_ATTEMPT, on $(srun hostname | sort | xargs)"
EOF
}

# refuses LINE MESSAGE: sbatch and eros plan alike, when LINE is the script's third.
refuses() {
    printf '%s\n' '#EROS variant first' "$1" true | write_script
    run -1 submit job.sh
    [[ $output == *"job.sh: line 3: $2"* ]]
    run -1 as_user user1 eros plan job.sh
    [[ $output == *"job.sh: line 3: $2"* ]]
}

# bats test_tags=short
@test "the best variant overrides #SBATCH and the command line" {
    write_two_variants
    id=$(submit --hold --nodes=1 --time=5 job.sh)
    marked "$id" variant=big
    prints '2 4 2 3G 2:00:00 power_on' as_root squeue -hj "$id" -o '%D %C %c %m %l %f'
    field "$id" tres-per-node | grep -x 'gres[:/]gpu:1'
    as_user user1 scontrol release "$id"
    await_job "$id" COMPLETED
    prints 'big, attempt 1, on cmg-cv16 hb5u' cat "slurm-$id.out"
}

# shellcheck disable=SC2154 # bats sets $stderr
@test "sbatch names the variant and those passed over, on standard error alone" {
    write_two_variants
    run -0 --separate-stderr submit --hold job.sh
    [[ $output =~ ^[0-9]+$ && $stderr == 'sbatch: eros: chose variant big' ]]
    run -0 --separate-stderr submit --hold --exclude=hb5u job.sh
    [[ ${stderr_lines[0]} == 'sbatch: eros: chose variant small' ]]
    [[ ${stderr_lines[1]} == 'sbatch:   big: needs 2 nodes; the cluster has 1 that suit it' ]]
    run -0 as_user user1 sbatch --quiet --hold job.sh
    [[ -z $output ]]
    write_script <<<$'#EROS output results\ntrue'
    run -0 submit --hold job.sh
    [[ $output =~ ^[0-9]+$ ]]
}

@test "a change to eros.conf reaches the very next submission" {
    write_two_variants
    # shellcheck disable=SC2016
    run -0 as_root bash -c 'conf=/etc/slurm/eros.conf; cp $conf saved
        for _ in {1..5}; do
            sbatch -Q --hold job.sh && echo accepted
            echo "NoSuchKey = 1" >>$conf
            sbatch -Q --hold job.sh
            cat saved >$conf
        done; scancel --user root'
    [[ $(grep -c accepted <<<"$output") == 5 ]]
    [[ $(grep -c "tell the administrator: .*unknown key 'NoSuchKey'" <<<"$output") == 5 ]]
}

# bats test_tags=short
@test "submissions at the same time are all rewritten while the snapshot keeps changing" {
    write_two_variants
    run -0 as_root bash -c 'while touch /var/lib/eros/snapshot.json; do sleep 0.01; done &
        seq 100 | xargs -P 10 -n 1 sbatch --hold job.sh; kill $!; scancel --user root'
    [[ $(grep -c 'chose variant big' <<<"$output") == 100 ]]
    [[ $(grep -c '^Submitted' <<<"$output") == 100 ]]
}

@test "each task is told where to meet the others, and by which interface" {
    write_script <<'END'
#EROS variant pair --nodes=2
srun bash -c 'ip -o address show "$GLOO_SOCKET_IFNAME" | grep -qw "$PET_LOCAL_ADDR" &&
    echo "$PET_NODE_RANK of $PET_NNODES: $PET_LOCAL_ADDR to $PET_MASTER_ADDR"' | sort
END
    read -r first second < <(as_root getent hosts cmg-cv16 hb5u | cut -d' ' -f1 | xargs)
    prints "0 of 1:2: $first to $first"$'\n'"1 of 1:2: $second to $first" \
        cat "slurm-$(submit --wait job.sh).out"
}

@test "a variant's CPUs replace --cpus-per-task for srun too" {
    write_script <<<$'#EROS variant only --cpus-per-task=1\nsrun printenv SLURM_CPUS_PER_TASK'
    prints 1 cat "slurm-$(submit --wait -c 3 job.sh).out"
}

@test "--tres-per-task gives GPUs, and is refused for what a reshaped job would lose" {
    as_root sbatch --help | grep -q -e --tres-per-task || skip 'this Slurm has no --tres-per-task'
    write_script <<<$'#EROS variant only\ntrue'
    id=$(submit --hold -n1 --tres-per-task=cpu=2,gres/gpu=1 job.sh)
    prints '2 gres/gpu:1' as_root squeue -hj "$id" -o '%C %b'
    run -1 submit -n1 --tres-per-task=license/tool=1 job.sh
    [[ $output == *'of --tres-per-task only CPUs and GPUs can follow'* ]]
}

@test "EROS_VARIANTS narrows the choice, and sbatch gives what the variant leaves out" {
    write_two_variants
    id=$(EROS_VARIANTS=small submit --hold --time=5 job.sh)
    marked "$id" variant=small
    prints '1 1 1G 5:00 N/A' as_root squeue -hj "$id" -o '%D %C %m %l %b'

    EROS_VARIANTS=smal run -1 submit job.sh
    [[ $output == *"EROS_VARIANTS names 'smal', but the script's variants are: big, small"* ]]
}

@test "--cpus-per-gpu and --mem-per-gpu count for a variant without CPUs and memory of its own" {
    write_script <<'EOF'
#SBATCH --gpus-per-node=1 --cpus-per-gpu=3 --mem-per-gpu=5G
#EROS variant own --cpus-per-task=2 --mem=2G
#EROS variant plain
srun env | grep -E '^SLURM_(CPUS|MEM)_PER_' | sort | xargs
echo "$SLURM_CPUS_ON_NODE CPUs, $(squeue -hj "$SLURM_JOB_ID" -o %m)"
EOF
    prints $'SLURM_CPUS_PER_TASK=2 SLURM_MEM_PER_NODE=2048\n2 CPUs, 2G' \
        cat "slurm-$(submit --wait job.sh).out"
    prints $'SLURM_CPUS_PER_GPU=3 SLURM_MEM_PER_GPU=5120\n3 CPUs, 5G' \
        cat "slurm-$(EROS_VARIANTS=plain submit --wait job.sh).out"
}

# header_gives OPTIONS VARIABLES NODES: with the node of each task.
header_gives() {
    local options id
    read -ra options <<<"$1"
    id=$(submit "${options[@]}" job.sh)
    await_job "$id" COMPLETED
    prints "$2"$'\n'"$3" cat "slurm-$id.out"
}

@test "a header's GPU variables are set as sbatch sets them, and tasks are spread evenly" {
    write_script <<'EOF'
#EROS variant pair --nodes=2
env | grep -E '^SLURM_(GPUS|NTASKS)' | grep -v ON_NODE | cut -c7- | LC_ALL=C sort | xargs
srun printenv SLURM_NODEID | sort | xargs
[[ $SLURM_NTASKS_PER_GPU ]] || srun -N1 -n1 true
EOF
    header_gives '-N1 --gpus=1' GPUS=2 '0 1'
    header_gives '-N1 -n1 --gpus-per-task=1' 'GPUS_PER_TASK=1 NTASKS=2' '0 1'
    header_gives '-N1 -n2 --ntasks-per-gpu=2' 'NTASKS=4 NTASKS_PER_GPU=2' '0 0 1 1'
    header_gives '-N2 -n5 --gres=gpu:1' NTASKS=5 '0 0 0 1 1'
    sed -i 's/pair --nodes=2/any/' job.sh
    header_gives '-n2 --gpus-per-task=1' 'GPUS_PER_TASK=1 NTASKS=2' '0 1'
}

@test "the constraint, comment, arguments, interpreter line and exit code survive" {
    cat >job.awk <<'EOF'
#!/usr/bin/awk -f
#EROS variant only --nodes=1
BEGIN { for (i = 1; i < ARGC; i++) print "<" ARGV[i] ">"; exit 42 }
EOF
    # shellcheck disable=SC2016
    run -42 --separate-stderr submit --wait -C 'rtx5060|vram_8g' --comment='my $note' job.awk 'a b' '' '$HOME;*'
    id=$output
    prints $'<a b>\n<>\n<$HOME;*>' cat "slurm-$id.out"
    field "$id" feature | grep -xE '(power_on&)?\(rtx5060\|vram_8g\)'
    # shellcheck disable=SC2016
    prints 'my $note' field "$id" comment
    prints 42:0 exit_code_of "$id"
}

@test "an interpreter that the node lacks is named" {
    printf '#!/no/python\n#EROS variant only\n' >job.py
    run -127 --separate-stderr submit --wait job.py
    grep "cannot start '#!/no/python': No such file" "slurm-$output.out"
}

@test "a script that dies of a signal is recorded so" {
    write_script <<<$'#EROS variant only\nkill -USR2 $$'
    id=$(submit job.sh)
    await_job "$id" FAILED
    prints 0:12 exit_code_of "$id"
}

@test "the script starts in its own scratch, with its variables and standard input" {
    echo typed >stdin.txt
    write_script <<'EOF'
#EROS variant only --gpus-per-node=1
[[ $PWD == "$EROS_SUBMIT_DIR" && $SLURM_SUBMIT_DIR == "$PWD" && -w $EROS_CHECKPOINT_DIR ]] || exit
echo "$EROS_SUBMIT_DIR <$EROS_CHECKPOINT_VARIANT> $KEPT $(cat)"
EOF
    id=$(KEPT=kept submit -i stdin.txt job.sh)
    await_job "$id" COMPLETED
    prints "$PWD <> kept typed" cat "slurm-$id.out"
}

@test "the user's libraries and EROS_CONF do not keep the job from starting" {
    on_node hb5u sh -c 'mkdir /var/tmp/conda; echo other >/var/tmp/conda/libcurl.so.4'
    write_script <<'EOF'
#EROS variant only
unset EROS_CONF
eros checkpoint --wait && echo "$LD_LIBRARY_PATH"
EOF
    id=$(EROS_CONF=/none LD_LIBRARY_PATH=/var/tmp/conda submit --wait -w hb5u job.sh)
    prints /var/tmp/conda cat "slurm-$id.out"
}

@test "a signal for the batch shell reaches the script" {
    write_script <<'EOF'
#EROS variant only
trap 'echo warned; exit 0' USR1
echo ready
while true; do sleep 0.1; done
EOF
    id=$(submit job.sh)
    wait_until 60 grep -s ready "slurm-$id.out"
    as_user user1 scancel --batch --signal=USR1 "$id"
    await_job "$id" COMPLETED
    prints $'ready\nwarned' cat "slurm-$id.out"
}

@test "array tasks have a log each and share an output folder" {
    write_script <<'EOF'
#EROS output results
mkdir -p results
echo "task $SLURM_ARRAY_TASK_ID" | tee "results/$SLURM_ARRAY_TASK_ID"
EOF
    id=$(submit --wait --array=1-6 job.sh)
    for task in {1..6}; do
        prints "task $task" cat "results/$task"
        prints "task $task" cat "slurm-${id}_$task.out"
    done
}

@test "an afterok job gets, as its input, an output that did not exist when it was submitted" {
    write_script first.sh <<<$'#EROS output made\necho 21 >made'
    write_script second.sh <<'EOF'
#EROS input made
#EROS output doubled
echo $((2 * $(<made))) >doubled
EOF
    first=$(submit --hold first.sh)
    second=$(submit --dependency="afterok:$first" second.sh)
    prints Dependency field "$second" reason
    as_user user1 scontrol release "$first"
    await_job "$second" COMPLETED
    prints 42 cat doubled
}

@test "a wrong directive is refused with its line and the fix" {
    refuses '#EROS varient b' "'varient' is not a directive; write variant, input, output"
    refuses '#EROS variant b --nodes=two' "--nodes cannot be 'two'; give one whole number from 1"
    refuses '#EROS variant b --vram=8' "--vram cannot be '8'; give a size with its unit"
    refuses '#EROS variant b --gpus=1' "a variant has no option '--gpus'; use --nodes, --gpus-per-node"
    refuses '#EROS variant first' "there is already a variant 'first'; give this one another name"
    refuses '#EROS input ../up' "'../up' has '..'; give its full path"
    refuses '#EROS output /etc' "'/etc' would lie among a node's own system files; put a symbolic link"
    refuses '#EROS output logs, results' "'logs,' has a comma or semicolon, but only spaces separate"
    refuses '#EROS continue 0' 'continue takes how often the job may go on after its time limit'
    prints '' as_root squeue -h -t pending,running
}

@test "eros plan shows #EROS continue, which --no-requeue contradicts" {
    write_script <<<$'#EROS continue 3\ntrue'
    run -0 as_user user1 eros plan job.sh
    [[ $output == *'At its time limit it checkpoints and is requeued, at most 3 times.' ]]
    write_script <<<$'#SBATCH --no-requeue\n#EROS continue\ntrue'
    for command in sbatch 'eros plan'; do
        # shellcheck disable=SC2086
        run -1 as_user user1 $command job.sh
        [[ $output == *'--no-requeue cannot be used with #EROS continue'* ]]
    done
}

# resume_of JOB
resume_of() {
    as_root scontrol write batch_script "$1" - | sed -n '2s/^#eros-record //p' | jq -r .resume
}

@test "EROS_RESUME is checked and recorded" {
    write_script <<<$'#EROS output out\ntrue'
    prints 12_3 resume_of "$(EROS_RESUME=12_3 submit --hold job.sh)"
    prints 12 resume_of "$(submit --hold --export=ALL,EROS_RESUME=12 job.sh)"
    prints null resume_of "$(EROS_RESUME='' submit --hold job.sh)"
    EROS_RESUME=last run -1 submit job.sh
    [[ $output == *"EROS_RESUME cannot be 'last'; give a job id such as 12"* ]]
    EROS_RESUME=12 run -0 submit --hold --wrap true
    [[ $output == *'EROS_RESUME has no effect, because the script has no #EROS line'* ]]
}

@test "neither a job nor its tasks hand EROS_RESUME on to the jobs that they submit" {
    write_script first.sh <<'EOF'
#EROS variant only
touch "$EROS_CHECKPOINT_DIR/saved" && eros checkpoint --wait && exit 1
EOF
    first=$(submit first.sh)
    await_job "$first" FAILED
    write_script <<'EOF'
#EROS variant only
echo "<$EROS_RESUME$(srun printenv EROS_RESUME)>"
EOF
    grep -x '<>' "slurm-$(submit --wait --export="ALL,EROS_RESUME=$first" job.sh).out"
}

@test "sbatch and eros plan warn of a path that may not mean what it says" {
    write_script <<<$'#EROS output run-%j\ntrue'
    for command in 'sbatch --hold' 'eros plan'; do
        # shellcheck disable=SC2086
        run -0 as_user user1 $command job.sh
        [[ $output == *"the output 'run-%j' is taken as one name: %j and the like are not expanded"* ]]
    done
}

@test "a heterogeneous job is refused only if it has #EROS lines" {
    write_script <<<$'#SBATCH -n1\n#SBATCH hetjob\n#SBATCH -n1\n#EROS variant only\ntrue'
    run -1 submit job.sh
    [[ $output == *'a heterogeneous job cannot have #EROS lines or a .eros; submit its parts'* ]]
    run -1 as_user user1 eros plan job.sh
    [[ $output == *'line 3: a job with #EROS lines cannot use hetjob'* ]]
    sed -i /EROS/d job.sh
    submit --hold job.sh
}

@test "--prefer, which would misplace the job, is refused" {
    write_two_variants
    run -1 submit --prefer=rtx5060 job.sh
    [[ $output == *'--prefer cannot be used with #EROS lines'* ]]
}

@test "a job with no #EROS line is not touched" {
    write_script <<<$'# eros is the controller\n#eros runs no jobs\necho plain'
    id=$(submit --hold job.sh)
    prints '(null)' field "$id" admin_comment
    prints '(null)' field "$id" feature
    prints "$PWD" field "$id" workdir
    prints "$(<job.sh)" as_user user1 scontrol write batch_script "$id" -
    wait_until 30 prints plain status_of ".jobs[] | select(.id == \"$id\") | .kind"
}

@test "a script written back by scontrol can be submitted again" {
    write_two_variants
    id=$(submit --hold job.sh)
    as_user user1 scontrol write batch_script "$id" again.sh
    again=$(EROS_VARIANTS=small submit again.sh)
    await_job "$again" COMPLETED
    grep '^small, attempt 1, on' "slurm-$again.out"
}

# record_of ID QUERY: picks from the job's record with jq.
record_of() {
    as_root scontrol write batch_script "$1" - | sed -n '2s/^#eros-record //p' | jq -cr "$2"
}

# bats test_tags=short
@test ".eros applies to whatever is submitted in or below its folder, however it is exported" {
    mkdir -m 777 runs
    printf 'variant given\r\ninput data\r\n' >.eros
    write_script <<<true
    top=$PWD
    for way in job.sh --wrap=true '--export=NONE job.sh' '--export-file=/dev/null job.sh' ''; do
        # shellcheck disable=SC2086
        id=$(submit --hold $way <job.sh)
        marked "$id" variant=given
        prints "$top /home/user1 data" record_of "$id" '[.project, .home] + .inputs | join(" ")'
    done
    as_user user1 scontrol write batch_script "$id" again.sh
    marked "$(submit --hold again.sh)" variant=given
    write_script runs/own.sh <<<$'#EROS variant own\n#EROS output out'
    id=$(cd runs && submit --hold own.sh)
    marked "$id" variant=own
    prints "$top data runs/out" record_of "$id" '[.root] + .inputs + .outputs | join(" ")'
    write_script <<<"#SBATCH --chdir=$top/runs"
    prints "$top" record_of "$(cd / && submit --hold "$top/job.sh")" .project
}

@test "a project's job that names its log leaves its submitter time to put files in place" {
    echo 'input .' >.eros
    id=$(submit --wait --output log --wrap 'date +%s')
    (($(<log) >= $(date -d "$(field "$id" submittime)" +%s) + 2))
}

# shellcheck disable=SC2016
@test "a job of a project sees nothing of how .eros came, and salloc and srun do not read it" {
    echo 'input data' >.eros
    echo 21 >data
    id=$(submit --wait --wrap 'cat data; env | grep EROS_SBATCH; srun env | grep EROS_SBATCH; true')
    prints 21 grep -v ^eros: "slurm-$id.out"
    echo 'inptu data' >.eros
    run -1 submit --wrap true
    [[ $output == *"$PWD/.eros: line 1: 'inptu' is not a directive"* ]]
    run -0 as_user user1 salloc -Q srun -D / env
    [[ $output == *SLURM_STEP_ID=* && $output != *EROS_SBATCH* ]]
    iconv -t UTF-16 <<<'input data' >.eros
    run -1 submit --wrap true
    [[ $output == *"$PWD/.eros has NUL bytes, as UTF-16 does; save it as UTF-8"* ]]
    as_root chown user2 .eros
    run -0 submit --hold --wrap true
    [[ ${lines[0]} == *"$PWD/.eros is ignored, because it belongs to another user" ]]
    prints "$PWD" field "${lines[1]}" workdir
}

@test "eros why explains a plain job that lacks its folder, and eros init mends that" {
    mkdir -p .git runs/.git
    echo 21 >data
    echo history | tee .git/HEAD >runs/.git/HEAD
    write_script <<<'cat data >copy'
    # From 23.02 Slurm makes a log's folder where the user may, as in /tmp but not in /home.
    on_node hb5u install -d -o root -m 755 "${PWD%/*}"
    id=$(submit -w hb5u job.sh)
    await_job "$id" FAILED
    run -0 as_user user1 eros why "$id" --json
    prints no_folder jq -r .cause <<<"$output"
    [[ $output == *"Run 'eros init' in $PWD"* ]]
    run -1 as_user user1 eros plan
    [[ $output == *"no .eros applies here; name a script, or run 'eros init'" ]]

    as_user user1 eros init
    prints $'input .\nexclude .git' grep '^[a-z]' .eros
    submit --wait job.sh
    prints 21 cat copy
    echo 'input data absent' >>.eros
    run -1 as_user user1 eros init
    [[ $output == *'there is already a .eros here'* ]]
    run -1 as_user user1 env -C /home/user1 eros init
    [[ $output == *'every job would take all of your home along'* ]]

    # Each suggestion is a valid line.
    sed -i 's/^#\([a-z]\)/\1/' .eros
    run -0 as_user user1 eros plan
    [[ $output == *'Now: pair'*'The input absent is missing.'*'Checkpoint: checkpoints'*'Live: runs' ]]
    run -0 as_user user1 eros plan --json job.sh
    sizes=$(find . -name .git -prune -o -type f -printf '%s\n' | jq -sc '[length, add]')
    prints "$sizes" jq -c '.files.total | [.files, .bytes]' <<<"$output"
    prints '[1,3]' jq -c '.files.inputs[] | select(.path == "data") | [.files, .bytes]' <<<"$output"
}

# submit_on_node FOLDER SBATCH_ARGUMENT...: as user1, on hb5u.
submit_on_node() {
    on_node hb5u --user user1 env -C "$1" sbatch --parsable --hold "${@:2}"
}

@test "from another host, sbatch takes our jobs only in a folder that the controller shares" {
    write_script <<<$'#EROS input code\ntrue'
    on_node hb5u install -d -o user1 "$PWD" /var/tmp/desktop
    run -1 submit_on_node "$PWD" <job.sh
    [[ $output == *"sbatch runs on hb5u, and $PWD here is not the controller's folder of that name; submit it on eros"* ]]
    run -1 as_user user1 timeout 30 srun -w hb5u sbatch <job.sh
    [[ $output == *"$PWD here is not the controller's folder of that name"* ]]
    submit_on_node /var/tmp/desktop --wrap true
    on_node hb5u touch /var/tmp/desktop/.eros
    run -1 submit_on_node /var/tmp/desktop --wrap true
    [[ $output == *'the controller has no folder /var/tmp/desktop'* ]]

    # The controller sees the node's disk in the sandbox's folder. The node mounts it there too.
    shared=$EROS_SANDBOX/hb5u/var/tmp/desktop
    on_node hb5u mount --mkdir --bind /var/tmp/desktop "$shared"
    marked "$(submit_on_node "$shared" --wrap true)" variant=default
    { grep -v ^PlugStackConfig= "$EROS_SANDBOX/etc/slurm/slurm.conf" && echo PlugStackConfig=/dev/null; } \
        >"$EROS_SANDBOX/etc/slurm/bare.conf"
    run -1 on_node hb5u --user user1 env SLURM_CONF=/etc/slurm/bare.conf sbatch <job.sh
    [[ $output == *'without spank/eros there nothing shows that they share files'* ]]
}

# shellcheck disable=SC2016
@test "a job submits another of its project from the node, also without Slurm's variables" {
    printf 'variant given\ninput .\n' >.eros
    id=$(submit --wait --wrap 'env -i PATH="$PATH" sbatch --parsable --hold --wrap true')
    child=$(grep -x '[0-9]*' "slurm-$id.out")
    marked "$child" variant=given
    prints "$PWD" record_of "$child" .project
}

@test "neither a hand-written record nor the environment decides the variant or the outputs" {
    cat >job.sh <<'END'
#!/bin/true
#eros-record {"version":1,"outputs":["secret"],"ladder":{"variants":[{"name":"forged","nodes":1}]}}
#!/bin/bash
#EROS variant real
#EROS output public
echo "$EROS_VARIANT $EROS_ATTEMPT" | tee secret public
END
    id=$(EROS_VARIANT=forged EROS_ATTEMPT=9 submit --wait --comment=eros:variant=forged job.sh)
    marked "$id" variant=real
    prints 'real 1' head -n 1 "slurm-$id.out"
    [[ ! -e secret ]]
}

# shellcheck disable=SC2016
@test "a job's name and paths stay text on the node, in logs, on screens and in metrics" {
    name=$'$(touch ran)`touch ran`";\nforged\e[2J\xc2\x9b<b>'
    mkdir '내 일;touch ran' && chmod 777 '내 일;touch ran' && cd '내 일;touch ran'
    echo 값 >'자료 `touch ran`'
    write_script <<'END'
#EROS input '자료 `touch ran`'
#EROS output '결과;touch ran' ran
cat 자료* >'결과;touch ran'
END
    id=$(submit --hold --job-name="$name" -o 'log;touch ran' job.sh)
    as_user user1 eros why "$id" >screens
    prints "$name" jq -r .name < <(as_user user1 eros why "$id" --json)
    as_user user1 scontrol release "$id"
    await_job "$id" COMPLETED
    prints 값 cat '결과;touch ran'
    [[ -e 'log;touch ran' && ! -e ran ]]
    as_root sh -c 'eros status; eros traffic --by job; eros metrics; eros forecast --svg /dev/stdout' | cat >>screens
    grep -F '$(touch ran)' screens
    LC_ALL=C run -1 grep -P '\e|\xc2\x9b|^forged' screens "$EROS_SANDBOX"/*/log/eros*.log
}

@test "a job submitted from inside an attempt is not taken for one of its processes" {
    write_script child.sh <<'END'
until [[ -e /var/tmp/parent-ended ]]; do sleep 0.1; done
echo "<$SLURM_EROS_ATTEMPT$SLURM_TASK_PROLOG$SLURM_EROS_NODES$MASTER_PORT$MASTER_ADDR>"
END
    write_script <<'END'
#EROS input child.sh
export MASTER_ADDR=mine SLURM_TASK_PROLOG=/usr/libexec/slurm-eros/eros-task-prolog
child=$(sbatch --parsable -w hb5u --mem=100 -D / -o /var/tmp/child.log child.sh)
until [[ $(squeue -hj "$child" -o %T) == RUNNING && -e /var/tmp/child.log ]]; do sleep 0.1; done
END
    await_job "$(submit -w hb5u --mem=100 job.sh)" COMPLETED
    on_node hb5u touch /var/tmp/parent-ended
    wait_until 30 prints '<mine>' on_node hb5u cat /var/tmp/child.log
}

@test "what is too long or too many is refused before it is planned" {
    write_two_variants
    run -1 submit --exclude='n[1-1025]' job.sh
    [[ $output == *'--nodelist and --exclude each take a list of up to 1024 nodes'* ]]
    run -1 submit -o "$(printf '%04096d' 0)" job.sh
    [[ $output == *'--output is longer than 4095 characters'* ]]
    run -1 submit -C "$(printf '%0256d' 0)" job.sh
    [[ $output == *'cannot read the constraint'* ]]
    head -c 4000000 /dev/zero | tr '\0' '\n' >>job.sh
    marked "$(submit --hold job.sh)" variant=big
}

@test "a job is accepted while slurmctld has forgotten our features, and then runs" {
    write_two_variants
    sandbox stop eros erosd
    as_root scontrol reconfigure
    wait_until 30 submit -C rtx5060 --test-only job.sh
    sandbox stop eros slurmctld
    sandbox start eros slurmctld
    wait_until 30 as_root scontrol ping
    run -0 --separate-stderr submit -C rtx5060 job.sh
    sandbox start eros erosd
    await_job "$output" COMPLETED
    grep '^big, attempt 1' "slurm-$output.out"
}

@test "eros plan shows what would run with each number of nodes" {
    write_two_variants
    run -0 as_user user1 eros plan job.sh
    [[ ${lines[1]} =~ ^2\ +big\ +'--nodes=2 --gpus-per-node=1 --vram=7G -c2 --mem=3072M --time=2:00:00' ]]
    [[ ${lines[2]} =~ ^1\ +small\ +'--nodes=1 --mem=1024M --time=0:30:00' ]]
    [[ ${lines[3]} =~ ^0\ +'(waits)' ]]
    [[ ${lines[4]} == 'Now: big' ]]
    run -0 as_user user1 eros plan --json job.sh
    prints '["big","big","small",null]' jq -c '[.now.variant, .by_nodes_on[].variant]' <<<"$output"
}

@test "eros plan reads #SBATCH lines as sbatch does" {
    write_script <<<$'#SBATCH -w hb5u,cmg-cv16\n  #SBATCH --mem=1T\n#EROS output results\ntrue'
    run -0 as_user user1 eros plan --json job.sh
    prints '[2,null]' jq -c '.now.shape | [.nodes, .memory_mib]' <<<"$output"
    prints 2 field "$(submit --hold job.sh)" numnodes
}

@test "eros plan reads a script from Windows, and warns that sbatch will not" {
    write_two_variants
    clean=$(as_user user1 eros plan job.sh)
    sed 's/$/\r/' job.sh >crlf.sh
    sed '1s/^/\xef\xbb\xbf/' job.sh >marked.sh
    for script in crlf.sh marked.sh; do
        run -0 --separate-stderr as_user user1 eros plan $script
        [[ $output == "$clean" ]]
        # shellcheck disable=SC2154
        [[ $stderr == *'sbatch will refuse it for its '*'; run dos2unix on it' ]]
        run -1 submit $script
    done
}
