#!/usr/bin/env bats
# A transfer that breaks off goes on from there, and a damaged one is noticed.

load helpers
load jobs

SIZE=20000000
SLACK=3000000 # headers, heartbeats and what was in flight

setup_file() {
    sandbox_up --off cmg-cv16
}

teardown() {
    cluster_teardown
    cancel_jobs
    [[ -n $(reason_to_skip) ]] || sandbox start eros erosd
}

# throttle HOST: what it sends, so that there is time to interrupt.
throttle() {
    on_node "$1" tc qdisc replace dev eth0 root tbf rate 16mbit burst 32k latency 50ms
}

bytes_sent_by() {
    on_node "$1" ip -s -j link show eth0 | jq '.[0].stats64.tx.bytes'
}

# partial_file HOST NAME: prints the size and path of a file of which over a third has arrived.
partial_file() {
    on_node "$1" find /var/lib/eros/ /var/spool/ -name "$2" -size +$((SIZE / 3))c \
        -printf '%s %p\n' | grep .
}

# interrupt SENDER RECEIVER NAME: stops erosd midway. Sets `arrived`, `partial` and `sent`.
interrupt() {
    wait_until 90 partial_file "$2" "$3"
    sandbox stop eros erosd
    read -r arrived partial < <(partial_file "$2" "$3")
    ((arrived < SIZE))
    on_node "$1" tc qdisc delete dev eth0 root
    sent=$(bytes_sent_by "$1")
}

# damage HOST
damage() {
    on_node "$1" dd if=/dev/zero of="$partial" bs=1k count=1 conv=notrunc
}

start_download() {
    head -c $SIZE /dev/urandom >big
    write_script <<<$'#EROS input big\nsha256sum big'
    throttle eros
    id=$(submit job.sh)
    interrupt eros hb5u "$(sha256sum big | cut -c-64)"
}

start_upload() {
    write_script <<<"#EROS output big"$'\n'"head -c $SIZE /dev/urandom >big; sha256sum big"
    throttle hb5u
    id=$(submit job.sh)
    interrupt hb5u eros '*.part'
    [[ ! -e big ]]
    job_is "$id" RUNNING
}

finish() {
    sandbox start eros erosd
    await_job "$id" COMPLETED
    prints "$(sha256sum big)" cat "slurm-$id.out"
}

@test "an interrupted download sends only the rest" {
    start_download
    finish
    (($(bytes_sent_by eros) - sent < SIZE - arrived + SLACK))
}

@test "a damaged download is fetched again" {
    start_download
    damage hb5u
    finish
    (($(bytes_sent_by eros) - sent > SIZE))
}

@test "an interrupted upload sends only the rest" {
    start_upload
    finish
    (($(bytes_sent_by hb5u) - sent < SIZE - arrived + SLACK))
}

@test "a damaged upload is sent again" {
    start_upload
    damage eros
    finish
    (($(bytes_sent_by hb5u) - sent > SIZE))
}

@test "an input that the node has no space for is refused before it fills the disk" {
    sandbox stop hb5u eros-agent
    on_node hb5u mount -t tmpfs -o size=50M,mode=755 small /var/spool/eros
    sandbox start hb5u eros-agent
    truncate -s 40M in
    write_script <<<$'#EROS input in\necho ran'
    id=$(submit --no-requeue job.sh)
    await_job "$id" FAILED
    # The reserve and its margin are 20 MiB, and the agent holds one more.
    grep 'its files take 40 MiB, and /var/spool/eros has space for 28 MiB' "slurm-$id.out"
    run ! grep disk_full "$EROS_SANDBOX/hb5u/log/eros-agent.log"
}
