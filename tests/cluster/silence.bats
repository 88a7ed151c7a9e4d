#!/usr/bin/env bats
# Silence may be the network's. LossTimeout has its default here.
# shellcheck disable=SC2154 # counter.bash sets $job

load helpers
load counter

setup_file() {
    sandbox_up --slurm-conf SlurmdTimeout=40
}

@test "a network cut of five seconds requeues nothing" {
    start_counter
    node=$(batch_host)
    sandbox cut "$node"
    stays 4 job_is "$job" RUNNING
    sandbox mend "$node"
    stays 8 job_is "$job" RUNNING
    finishes_as pair 1
}

@test "an outage of both nodes, which return a moment apart, requeues nothing" {
    write_counter '#EROS variant single --nodes=1 --gpus-per-node=1'
    start_counter
    node=$(batch_host)
    sandbox cut "$node"
    sandbox cut "$(other_than "$node")"
    wait_until 30 node_shows hb5u silent
    wait_until 30 node_shows cmg-cv16 silent
    sandbox mend "$(other_than "$node")"
    wait_until 30 erosd_said "$(other_than "$node") is on"
    sandbox mend "$node"
    finishes_as single 1
}

@test "a reboot of the controller, which then hears one node late, requeues nothing" {
    write_counter '#EROS variant single --nodes=1 --gpus-per-node=1'
    start_counter
    node=$(batch_host)
    plain=$(as_user user1 sbatch --parsable --no-requeue -w "$node" -D / -o /dev/null --wrap 'sleep 600')
    wait_until 30 job_is "$plain" RUNNING
    sandbox cut "$node"
    sandbox halt eros
    sandbox on eros
    wait_until 30 node_shows "$node" 'eros: silent'
    stays 3 job_is "$job" RUNNING
    sandbox mend "$node"
    finishes_as single 1
    job_is "$plain" RUNNING
}

# Keeps 4 s of packets waiting at 100 kbit/s, for this long.
crowd_uplink() {
    on_node "$1" tc qdisc replace dev eth0 root tbf rate 100kbit burst 2k limit 1m
    # shellcheck disable=SC2016
    on_node "$1" perl -MSocket -e '
        socket my $udp, PF_INET, SOCK_DGRAM, 0;
        for my $sent (1 .. 40 + 10 * $ARGV[0]) {
            send $udp, "x" x 1200, 0, sockaddr_in(9, inet_aton("eros"));
            select undef, undef, undef, 0.1 if $sent > 40;
        }' "$2"
    on_node "$1" tc qdisc delete dev eth0 root
}

@test "neither a queue of seconds on its uplink nor a hanging user look-up silences a node" {
    write_counter '#EROS variant single --nodes=1'
    start_counter --nodelist=hb5u
    first=$job
    cp "$EROS_BUILD/tests/cluster/.libs/slow-users.so" "$EROS_SANDBOX/cmg-cv16/var/tmp"
    printf "%s\n" LD_PRELOAD=/var/tmp/slow-users.so ASAN_OPTIONS=verify_asan_link_order=0 \
        >"$EROS_SANDBOX/cmg-cv16/environment/eros-agent"
    sandbox stop cmg-cv16 eros-agent
    sandbox start cmg-cv16 eros-agent
    rm "$EROS_SANDBOX/cmg-cv16/environment/eros-agent"
    submit_counter --nodelist=cmg-cv16
    wait_until 60 test -e "$EROS_SANDBOX/cmg-cv16/var/tmp/looking-up"
    crowd_uplink hb5u 20
    run ! erosd_said 'is silent'
    touch "$EROS_SANDBOX/cmg-cv16/var/tmp/users-answer"
    finishes_as single 1
    job=$first finishes_as single 1
}

@test "a job leaves a silent node only when another has room for it" {
    write_counter '#EROS variant single --nodes=1 --gpus-per-node=1'
    start_counter
    blocker=$job
    start_counter
    sandbox cut "$(batch_host)"
    wait_until 30 erosd_said 'is silent'
    stays 2 job_is "$job" RUNNING
    as_root scancel "$blocker"
    wait_until 20 attempt_runs 2 single
    finishes_as single 2
}

@test "a job with nowhere to go runs on, and delivers when the network is back" {
    write_counter '#EROS variant single --nodes=1 --gpus-per-node=1'
    start_counter --nodelist=hb5u
    sandbox cut hb5u
    wait_until 30 node_shows hb5u '^drng.*power_off.*eros: silent$'
    ask_to_finish
    wait_until 10 test -e "$EROS_SANDBOX/hb5u/var/tmp/finished-$job"
    [[ ! -e results ]]
    sandbox mend hb5u
    finishes_as single 1
}

@test "once SlurmdTimeout has requeued the job, its late result still counts" {
    write_counter '#EROS variant single --nodes=1 --gpus-per-node=1'
    start_counter --nodelist=hb5u
    sandbox cut hb5u
    ask_to_finish
    wait_until 10 test -e "$EROS_SANDBOX/hb5u/var/tmp/finished-$job"
    wait_until 120 job_is "$job" PENDING
    sandbox mend hb5u
    finishes_as single 1
    prints 1 grep -c ^attempt "slurm-$job.out"
}
