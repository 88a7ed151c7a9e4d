# shellcheck shell=bash
# Plans faults from a seed, and plays them.

FAULTS=(plug reboot halt freeze cut fill erosd agent slurmctld)
NODES=(hb5u cmg-cv16)

# draw LOW HIGH sets `drawn`. $RANDOM's sequence differs between releases of bash.
draw() {
    generator=$(((generator * 1103515245 + 12345) % 2147483648))
    drawn=$(($1 + (generator >> 12) % ($2 - $1 + 1)))
}

# Sets `fault`. Every kind comes once before any comes again.
deal_fault() {
    ((${#deck[@]})) || deck=("${FAULTS[@]}")
    draw 0 $((${#deck[@]} - 1))
    fault=${deck[drawn]}
    deck=("${deck[@]:0:drawn}" "${deck[@]:drawn+1}")
}

# Sets `host`.
aim_fault() {
    draw 0 5
    host=${NODES[drawn % 2]}
    case $fault in
    erosd | slurmctld) host=eros ;;
    cut | fill) ((drawn > 1)) || host=eros ;;
    esac
}

# plan_faults SEED COUNT prints "MILLISECOND ACTION HOST [DAEMON]". A fault lasts for up to twice
# the test's LossTimeout, and overlaps with those of other hosts.
plan_faults() {
    local generator=$1 drawn deck=() fault host clock=0 count end
    local -A busy_until=()
    for ((count = 0; count < $2; count++)); do
        deal_fault
        aim_fault
        draw 200 7000
        clock=$((clock + drawn))
        ((clock > ${busy_until[$host]:-0})) || clock=$((${busy_until[$host]} + 200))
        draw 1000 8000
        end=$((clock + drawn))
        case $fault in
        plug) printf '%s\n' "$clock off $host" "$end on $host" ;;
        reboot) printf '%s\n' "$clock off $host" "$((end = clock + 1)) on $host" ;;
        halt) printf '%s\n' "$clock halt $host" "$end on $host" ;;
        freeze) printf '%s\n' "$clock freeze $host" "$end thaw $host" ;;
        cut) printf '%s\n' "$clock cut $host" "$end mend $host" ;;
        fill) printf '%s\n' "$clock fill $host" "$end free $host" ;;
        agent) echo "$((end = clock)) kill $host eros-agent" ;;
        *) echo "$((end = clock)) kill $host $fault" ;;
        esac
        busy_until[$host]=$end
    done | sort -sn -k1,1
}

# play_faults COMMAND reads a plan, and runs the command after each event.
play_faults() {
    local at previous=0 action host daemon pid
    while read -ru 4 at action host daemon; do
        sleep "$((at - previous))e-3"
        previous=$at
        echo "$(date +%T.%3N) $action $host $daemon"
        if [[ $action == kill ]]; then
            # slurmctld saves every five seconds, and forgets the jobs that came since.
            [[ $daemon != slurmctld ]] || wait_until 30 slurm_has_saved_every_job
            wait_until 30 sandbox pid "$host" "$daemon"
            pid=$(sandbox pid "$host" "$daemon")
            kill -KILL "$pid"
        else
            sandbox "$action" "$host"
        fi
        "$1"
    done 4<&0 </dev/null
}
