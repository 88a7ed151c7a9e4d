#!/usr/bin/env bats
# The real slurmctld and erosd under valgrind. It takes minutes, so only make check-leaks runs it.

load ../cluster/helpers
load ../cluster/jobs

setup_file() {
    sandbox_up --slurm-conf MaxJobCount=1000000 --slurm-conf MessageTimeout=60
}

restart_slurmctld_in_valgrind() {
    install -d -m 777 report
    install /dev/stdin slurmctld <<END
#!/bin/sh
exec valgrind --log-file=$PWD/report/%p --leak-check=full --show-leak-kinds=all \
    --keep-debuginfo=yes --fullpath-after= --num-callers=20 $(as_root which slurmctld) "\$@"
END
    sandbox stop eros slurmctld
    echo "PATH=$PWD:$PATH" >"$EROS_SANDBOX/eros/environment/slurmctld"
    sandbox start eros slurmctld
    wait_until 120 is_idle hb5u
}

# Of each five, two are accepted and three are refused, each at another stage. The snapshot is
# fresh and stale in turn. Prints how many were accepted.
submit_many() {
    write_script good.sh <<<$'#EROS variant a --nodes=2\n#EROS variant b\n#EROS input data\ntrue'
    write_script wrong.sh <<<$'#EROS variant a\n#EROS input data\n#EROS varient b\ntrue'
    write_script hopeless.sh <<<$'#EROS variant a --vram=80G\ntrue'
    # shellcheck disable=SC2016
    SANDBOX_TIMEOUT=3600 as_root bash -c 'for ((round = 0; round < $0 / 5; round++)); do
            touch -d "$((round % 2)) minutes ago" /var/lib/eros/snapshot.json
            sbatch --hold good.sh
            sbatch --hold --exclude=hb5u -C "rtx5060|vram_8g" good.sh
            sbatch wrong.sh
            sbatch hopeless.sh
            EROS_VARIANTS=none sbatch good.sh
        done 2>/dev/null | grep -c ^Submitted' "$1"
}

# Valgrind's errors and records of unfreed blocks that have a plugin of ours on their stack.
our_records() {
    sed 's/^==[0-9]*== \?//' report/* |
        awk -v RS= '/plugins\/(job_submit|node_features)\/[a-z]+\.c:/ { gsub("\n", " "); print }'
}

# libslurm has leaks of its own, which src/lib/slurm/abi.h has to avoid.
@test "erosd loses nothing as it loads and re-plans the queue" {
    sandbox stop eros erosd
    SANDBOX_TIMEOUT=600 as_root sh -c 'echo $$ >pid
        exec valgrind --leak-check=full --show-leak-kinds=definite --log-file=report erosd' \
        &>/dev/null 3>&- &
    wait_until 60 eros_sees hb5u on
    write_script <<<$'#EROS variant pair --nodes=2\n#EROS variant single\ntrue'
    submit --hold --array=1-3 job.sh
    id=$(submit --hold job.sh)
    switch_off hb5u
    wait_until 60 marked "$id" variant=single
    switch_on hb5u
    wait_until 60 marked "$id" variant=pair
    as_root kill "$(<pid)"
    wait_until 60 grep -q 'LEAK SUMMARY' report
    sandbox start eros erosd
    run -1 grep -E ' (reconcile|queue|replan|cluster)_\w+ \(|Invalid (read|write|free)' report
}

@test "submissions and power changes leak nothing from the plugins" {
    count=${EROS_LEAK_SUBMISSIONS:-10000}
    restart_slurmctld_in_valgrind
    switch_off hb5u
    switch_on hb5u
    sandbox stop eros erosd
    prints $((count * 2 / 5)) submit_many "$count"
    sandbox stop eros slurmctld
    grep 'LEAK SUMMARY' report/*

    # Slurm's records still hold what the plugins gave it, which shows that their frames are seen.
    # It points into a block, behind a header, and valgrind calls that possibly lost.
    given=' are possibly lost .*xstrdup '
    our_records | grep -q "$given"
    # Unless slurmctld calls fini(), one copy of eros.conf and of the snapshot stays too.
    kept=$(our_records | grep ' are still reachable .* files_borrow ' | tr -d , |
        awk '{ bytes += $1 } END { print bytes + 0 }')
    echo "$count submissions; $kept bytes kept between them"
    ((kept < 32768))
    run -1 grep -v -e "$given" -e ' are still reachable .* files_borrow ' <(our_records)
}
