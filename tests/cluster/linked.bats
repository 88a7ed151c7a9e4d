#!/usr/bin/env bats
# Variants that need a link, on three nodes. Left alone, Slurm would take cmg-cv16, whose line is slow.

load helpers
load jobs

setup_file() {
    sandbox_up --node lab
    [[ -n $(reason_to_skip) ]] || sandbox shape cmg-cv16 5mbit
}

teardown() {
    cluster_teardown
    cancel_jobs
}

# write_job PAIR_OPTIONS: with a fallback, unless a second argument is given.
write_job() {
    write_script <<EOF
#EROS variant pair --nodes=2 $1
${2-#EROS variant single --nodes=1}
echo "\$EROS_VARIANT on \$(srun hostname | sort | xargs)"
EOF
}

# ran ID PATTERN: the last line of its log.
ran() {
    await_job "$1" COMPLETED
    tail -n 1 "slurm-$1.out" | grep -x "$2" || ! cat "slurm-$1.out"
}

excluded_from() {
    as_root squeue -h -j "$1" -o %x
}

# is_told ID TEXT
is_told() {
    prints true status_of ".jobs[] | select(.id == \"$1\") | .note | contains(\"$2\")"
}

@test "an unmeasured link is measured for a job, and Slurm then picks the pair that qualifies" {
    write_job '--min-bandwidth=20Mbit' ''
    run -0 as_user user1 eros plan job.sh
    [[ $output == *'pair: the link from '*' has not been measured yet'* ]]
    id=$(submit job.sh)
    wait_until 120 job_is "$id" COMPLETED
    ran "$id" 'pair on hb5u lab'

    write_job ''
    ran "$(submit job.sh)" 'pair on cmg-cv16 .*'
}

@test "a poor link passes the variant over, and the user's own exclusions stay" {
    as_root eros paths --measure cmg-cv16 hb5u
    write_job '--min-bandwidth=20Mbit'
    id=$(submit --hold --exclude=lab job.sh)
    wait_until 30 is_told "$id" 'needs 20 Mbit/s between its nodes; '
    wait_until 30 marked "$id" variant=single
    prints lab excluded_from "$id"
    as_user user1 scontrol release "$id"
    ran "$id" 'single on \(cmg-cv16\|hb5u\)'

    write_job '--max-latency=1us'
    ran "$(submit job.sh)" 'single on .*'
    run -1 submit --deadline=now+1day job.sh
    [[ $output == *'--deadline cannot be used with --min-bandwidth or --max-latency'* ]]
}

@test "when the good pair is parted, the fallback may use the slow node" {
    write_job '--min-bandwidth=20Mbit'
    id=$(submit --hold job.sh)
    wait_until 30 prints cmg-cv16 excluded_from "$id"
    switch_off lab hb5u
    as_user user1 scontrol release "$id"
    ran "$id" 'single on cmg-cv16'
    switch_on lab hb5u
}

@test "an allocation over a poor link is not run: the job is requeued onto the good one" {
    write_job '--min-bandwidth=20Mbit'
    id=$(submit --hold job.sh)
    wait_until 30 prints cmg-cv16 excluded_from "$id"
    sandbox stop eros erosd
    as_user user1 scontrol update job="$id" excnodelist=lab starttime=now
    as_user user1 scontrol release "$id"
    await_job "$id" RUNNING
    sandbox start eros erosd
    ran "$id" 'pair on hb5u lab'
    prints 1 grep -c '^pair on' "slurm-$id.out"
    as_user user1 eros status --job "$id" | tr -s ' \n' ' ' | grep 'links are not known to be'
}
