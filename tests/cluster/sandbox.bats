#!/usr/bin/env bats
# The sandbox itself, on plain Slurm.
# shellcheck disable=SC2030,SC2031 # some cases have a second sandbox

load helpers

setup_file() {
    # Without accounting, only backfill starts a batch job on Slurm 23.11.
    sandbox_up --stock --wake --disk 8 --slurm-conf MaxJobCount=4321 --eros-conf '# appended' \
        --slurm-conf SchedulerParameters=bf_interval=1 \
        --gpu 'hb5u=NVIDIA GeForce RTX 5090,32607'
}

teardown() {
    cluster_teardown
    [[ -n $(reason_to_skip) ]] || EROS_SANDBOX=$BATS_TEST_TMPDIR/second sandbox down
}

# connection_to NODE [FROM]: prints how a connection to its slurmd goes.
connection_to() {
    local code=0
    on_node "${2:-eros}" timeout 1 bash -c ": </dev/tcp/$1/6818" 2>/dev/null || code=$?
    case $code in
    0) echo accepted ;;
    124) echo silence ;;
    *) echo refused ;;
    esac
}

# round_trip_ms FROM NODE: the time that it takes to connect.
round_trip_ms() {
    # shellcheck disable=SC2016
    on_node "$1" bash -c 'start=${EPOCHREALTIME/[.,]/} && : <"/dev/tcp/$0/6818" &&
        echo $(((${EPOCHREALTIME/[.,]/} - start) / 1000))' "$2"
}

# megabits FROM TO MEGABYTES: prints the rate of one transfer, until the receiver has it all.
# shellcheck disable=SC2016
megabits() {
    local start
    on_node "$2" perl -MIO::Socket -e '
        $server = IO::Socket::INET->new(LocalPort => 5001, Listen => 1, ReuseAddr => 1) or die $!;
        exit if fork;
        alarm 30;
        $client = $server->accept;
        close $server;
        1 while sysread $client, $_, 1 << 20' &>/dev/null 3>&-
    start=${EPOCHREALTIME/[.,]/}
    on_node "$1" perl -MIO::Socket -e '
        $server = IO::Socket::INET->new("$ARGV[0]:5001") or die $!;
        print $server "x" x 1e6 for 1 .. $ARGV[1];
        shutdown $server, 1;
        <$server>' "$2" "$3" || return
    echo $(($3 * 8000000 / (${EPOCHREALTIME/[.,]/} - start)))
}

# milliseconds_between PATTERN PATTERN LOG
milliseconds_between() {
    local times
    mapfile -t times < <(grep -oP "^\[\K[^]]+(?=.*($1|$2))" "$3" | date -f - +%s%3N)
    echo $((times[1] - times[0]))
}

# is_between LOW HIGH COMMAND...
is_between() {
    local number
    number=$("${@:3}") && echo "it is $number" && ((number >= $1 && number <= $2))
}

has_new_pid() {
    local pid
    pid=$(sandbox pid "$1" "$2") && [[ $pid != "$3" ]]
}

has_grown() {
    (($(stat -c %s "$1") > $2))
}

# send_magic_packet SENDER NODE [REPEATS]. The shell cannot broadcast.
send_magic_packet() {
    # shellcheck disable=SC2016
    on_node "$1" perl -MIO::Socket -e '
        IO::Socket::INET->new(Proto => "udp", Broadcast => 1, PeerAddr => "255.255.255.255:9")
            ->send(pack "H*", "ff" x 6 . $ARGV[0] =~ s/://gr x $ARGV[1]) or die $!' \
        "$(grep -A 1 -F "[node $2]" "$EROS_SANDBOX/etc/slurm/eros.conf" | sed -n 's/^Mac = //p')" \
        "${3:-16}"
}

# Every process of a sandbox has its folder in its environment.
no_process_of() {
    ! grep -qszxF "EROS_SANDBOX=$1" /proc/[0-9]*/environ
}

@test "a user's job runs on both nodes, with a GPU on each" {
    # shellcheck disable=SC2016
    run -0 as_user user1 srun -D / -N2 --gpus-per-node=1 \
        sh -c 'echo $(hostname) $(id -un) $CUDA_VISIBLE_DEVICES'
    [[ $(sort <<<"$output") == $'cmg-cv16 user1 0\nhb5u user1 0' ]]
}

@test "two one-CPU jobs share a node" {
    first=$(as_root sbatch --parsable -D / -o /dev/null -w hb5u --wrap 'sleep 60')
    second=$(as_root sbatch --parsable -D / -o /dev/null -w hb5u --wrap 'sleep 60')
    wait_until 20 job_is "$second" RUNNING
    job_is "$first" RUNNING
    as_root scancel "$first" "$second"
    wait_until 20 node_is hb5u idle
}

@test "exec keeps the directory, input, environment and exit code" {
    # shellcheck disable=SC2016
    WORD=kept run -7 as_user user1 sh -c 'cat >typed; echo $WORD $HOME $(hostname); exit 7' <<<text
    [[ $output == 'kept /home/user1 eros' ]]
    [[ $(<typed) == text ]]
    prints user1 as_root stat -c %U typed
    prints nobody as_user nobody id -un
    run -1 as_user user2 touch /home/user1/file
}

@test "nodes see the product and none of the controller's files" {
    touch secret
    as_user user1 touch /home/user1/secret
    on_node hb5u eros-sandbox --version
    for path in "$PWD" /home/user1 "$BATS_TEST_DIRNAME" "$EROS_SANDBOX"; do
        as_root test -e "$path"
        run -1 on_node hb5u test -e "$path"
    done
}

@test "each host has its own state, and the machine gets none of it" {
    name=${BATS_RUN_TMPDIR##*/}
    for folder in /var/lib/eros /var/spool /run /etc; do
        as_root touch "$folder/$name"
        run -1 on_node hb5u test -e "$folder/$name"
        on_node hb5u touch "$folder/$name"
        run -1 on_node cmg-cv16 test -e "$folder/$name"
        [[ ! -e $folder/$name ]]
    done
    run -1 ip link show dev hb5u
}

@test "the options of up reach the hosts" {
    as_root scontrol show config | grep -E '^MaxJobCount += 4321$'
    prints '# appended' on_node hb5u tail -n 1 /etc/slurm/eros.conf
    grep -zx 'EROS_PLACEHOLDER_GPU=NVIDIA GeForce RTX 5090,32607' \
        "/proc/$(sandbox pid hb5u slurmd)/environ"
}

@test "a daemon that dies is restarted, unless it was stopped" {
    pid=$(sandbox pid eros slurmctld)
    [[ $(<"/proc/$pid/comm") == slurmctld ]]
    kill -KILL "$pid"
    wait_until 10 has_new_pid eros slurmctld "$pid"

    sandbox stop hb5u slurmd
    run ! wait_until 1 sandbox pid hb5u slurmd
    prints refused connection_to hb5u
    echo 'WORD=two words' >"$EROS_SANDBOX/hb5u/environment/slurmd"
    sandbox start hb5u slurmd
    wait_until 10 prints accepted connection_to hb5u
    grep -zx 'WORD=two words' "/proc/$(sandbox pid hb5u slurmd)/environ"
}

@test "daemons and accounts are found with GNU awk and with mawk" {
    pid=$(sandbox pid hb5u slurmd)
    for program in gawk mawk; do
        path=$(command -v $program) || skip "$program is not installed"
        ln -sf "$path" awk
        PATH=$PWD:$PATH prints "$pid" sandbox pid hb5u slurmd
        PATH=$PWD:$PATH prints user1 as_user user1 id -un
    done
}

@test "a cut node is a black hole until it is mended" {
    sandbox cut hb5u
    prints silence connection_to hb5u
    prints accepted connection_to cmg-cv16
    sandbox mend hb5u
    prints accepted connection_to hb5u
}

@test "a frozen node runs nothing and answers nothing until it is thawed" {
    ticks=$EROS_SANDBOX/hb5u/log/ticks
    on_node hb5u setsid --fork \
        sh -c 'while echo; do sleep 0.05; done >/run/sandbox/log/ticks' &>/dev/null 3>&-
    wait_until 10 test -s "$ticks"
    sandbox freeze hb5u
    size=$(stat -c %s "$ticks")
    prints silence connection_to hb5u
    run ! has_grown "$ticks" "$size"
    sandbox thaw hb5u
    wait_until 10 has_grown "$ticks" "$size"
    prints accepted connection_to hb5u
}

@test "a power cycle keeps the disk, and renews /run, the boot id and the uptime" {
    boot_id=$(on_node hb5u cat /proc/sys/kernel/random/boot_id)
    on_node hb5u touch /var/spool/kept /run/lost
    sandbox off hb5u
    prints silence connection_to hb5u
    run -1 on_node hb5u true
    [[ $output == *'hb5u is off'* ]]

    SECONDS=0
    sandbox on hb5u
    uptime=$(on_node hb5u cut -d. -f1 /proc/uptime)
    ((uptime <= SECONDS + 2))
    run ! prints "$boot_id" on_node hb5u cat /proc/sys/kernel/random/boot_id
    on_node hb5u test -e /var/spool/kept -a ! -e /run/lost
    wait_until 10 prints accepted connection_to hb5u
}

@test "only a whole magic packet on the home LAN boots a node that listens" {
    sandbox off hb5u
    send_magic_packet eros hb5u
    send_magic_packet relay hb5u 15
    sandbox deaf hb5u
    send_magic_packet relay hb5u
    wait_until 10 power_log_has 'for hb5u from relay: ignored'
    prints silence connection_to hb5u
    sandbox hear hb5u
    send_magic_packet cmg-cv16 hb5u
    wait_until 20 prints accepted connection_to hb5u
    power_log_has 'for hb5u from cmg-cv16: booting'
    prints 2 grep -c magic "$EROS_SANDBOX/rack/power.log"
}

@test "a node can put itself to sleep, and a magic packet resumes it" {
    boot_id=$(on_node hb5u cat /proc/sys/kernel/random/boot_id)
    on_node hb5u setsid --fork eros-sandbox request freeze &>/dev/null 3>&-
    wait_until 20 prints silence connection_to hb5u
    send_magic_packet relay hb5u
    wait_until 20 prints accepted connection_to hb5u
    prints "$boot_id" on_node hb5u cat /proc/sys/kernel/random/boot_id
}

@test "a full disk refuses writes until it is freed" {
    for host in eros hb5u; do
        sandbox fill $host
        run -1 on_node $host cp /etc/passwd /var/lib/eros/copy
        [[ $output == *'No space left'* ]]
        sandbox free $host
        on_node $host cp /etc/passwd /var/lib/eros/copy
    done
}

@test "halt waits 5 s for a delay lock, and stops the agent while slurmd and the network are up" {
    log=$EROS_SANDBOX/hb5u/log
    sandbox start hb5u eros-agent
    wait_until 10 grep locked "$log/logind.log"
    agent=$(sandbox pid hb5u eros-agent)
    kill -STOP "$agent"
    sandbox halt hb5u 3>&- &
    halt=$!
    wait_until 20 grep 'powering off' "$log/logind.log"
    is_between 4900 6500 milliseconds_between PrepareForShutdown 'time is up' "$log/logind.log"
    wait_until 10 grep -E '^ShdPnd:.*4...$' "/proc/$agent/status" # SIGTERM
    prints accepted connection_to hb5u
    kill -CONT "$agent"
    wait "$halt"
    grep 'init: eros-agent ended with status 0' "$log/eros-agent.log"
}

@test "halt lets slurmd end by itself" {
    sandbox halt cmg-cv16
    is_between 0 1000 milliseconds_between PrepareForShutdown 'powering off' \
        "$EROS_SANDBOX/cmg-cv16/log/logind.log"
    grep 'init: slurmd ended with status 0' "$EROS_SANDBOX/cmg-cv16/log/slurmd.log"
    prints silence connection_to cmg-cv16
}

@test "a second sandbox runs beside the first, and down leaves nothing of it" {
    export EROS_SANDBOX=$BATS_TEST_TMPDIR/second
    sandbox up --stock --off hb5u
    node_is cmg-cv16 idle
    prints silence connection_to hb5u
    sandbox freeze cmg-cv16
    freezer=$(readlink "$EROS_SANDBOX/cmg-cv16/frozen")
    sandbox down
    [[ ! -e $EROS_SANDBOX && ! -e $freezer ]]

    export EROS_SANDBOX=$BATS_FILE_TMPDIR/sandbox
    wait_until 10 no_process_of "$BATS_TEST_TMPDIR/second"
    as_root scontrol ping
}

@test "at home, nodes have slow and long lines to the controller, and a LAN between them" {
    [[ -z ${EROS_TEST_ASAN-} ]] || skip 'this sandbox cannot load a sanitized plugin'
    export EROS_SANDBOX=$BATS_TEST_TMPDIR/second
    sandbox up --home
    wait_until 20 is_between 38 50 round_trip_ms eros hb5u
    wait_until 20 is_between 0 5 round_trip_ms cmg-cv16 hb5u
    wait_until 30 is_between 12 20 megabits hb5u eros 4
    wait_until 30 is_between 40 100 megabits eros hb5u 16
    wait_until 30 is_between 200 1100 megabits cmg-cv16 hb5u 64
    prints 1 jq '.links | length' < <(as_root eros paths --json)

    sandbox shape hb5u 8mbit
    sandbox off hb5u
    prints silence connection_to hb5u
    sandbox on hb5u
    wait_until 30 is_between 4 8 megabits eros hb5u 1
    wait_until 30 is_between 200 1100 megabits hb5u cmg-cv16 64
    wait_until 20 is_between 38 50 round_trip_ms eros hb5u
    for fault in 'cut mend' 'freeze thaw'; do
        sandbox "${fault% *}" hb5u
        prints silence connection_to hb5u
        prints silence connection_to hb5u cmg-cv16
        sandbox "${fault#* }" hb5u
        wait_until 10 prints accepted connection_to hb5u
        wait_until 10 prints accepted connection_to hb5u cmg-cv16
    done
}

@test "nodes in two homes reach each other over their lines" {
    export EROS_SANDBOX=$BATS_TEST_TMPDIR/second
    sandbox up --stock --home=apart
    wait_until 20 is_between 38 50 round_trip_ms cmg-cv16 hb5u
    wait_until 30 is_between 12 20 megabits cmg-cv16 hb5u 4
}

@test "up cleans up after Ctrl-C" {
    # A drained node never becomes idle, so up keeps waiting.
    EROS_SANDBOX=$PWD/second env --default-signal "$EROS_TEST_BINDIR/eros-sandbox" up --stock \
        --slurm-conf 'DownNodes=hb5u State=DRAIN Reason=test' 3>&- &
    up=$!
    wait_until 30 test -e second/cmg-cv16/daemons/booted
    kill -INT "$up"
    wait "$up" || code=$?
    ((code == 130))
    [[ ! -e second ]]
    wait_until 10 no_process_of "$PWD/second"
}

@test "up says why it fails, and cleans up" {
    EROS_SANDBOX=$PWD/second run -1 sandbox up --stock --slurm-conf NoSuchKey=1
    [[ $output == *NoSuchKey* && ! -e second ]]
    wait_until 10 no_process_of "$PWD/second"
}

@test "up and down leave a folder with other files alone" {
    touch precious
    EROS_SANDBOX=$PWD run -1 sandbox up --stock
    [[ $output == *'holds other files'* ]]
    EROS_SANDBOX=$PWD sandbox down
    prints precious ls
    run -1 sandbox up --stock
    [[ $output == *'already up'* ]]
    as_root scontrol ping
}

@test "wrong arguments are named" {
    run -1 sandbox off hb6u
    [[ $output == *"no host 'hb6u'"* ]]
    run -2 sandbox up --gpu hb5u=RTX
    [[ $output == *"not 'hb5u=RTX'"* ]]
    run -2 sandbox shape hb5u 100mbit/fast
    [[ $output == *"not 'fast'"* ]]
    run -1 sandbox cut hb5u 2
    [[ $output == *"no path '2'"* ]]
    run -2 sandbox up --node hb5u
    [[ $output == *'a new name'* ]]
    run -1 as_user user3 true
    [[ $output == *"no user 'user3'"* ]]
}
