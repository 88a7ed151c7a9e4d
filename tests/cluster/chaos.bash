# shellcheck shell=bash
# Plans faults from a seed, and plays them.

FAULTS=(plug reboot halt freeze cut slow blackout erosd agent slurmctld)
NODES=(hb5u cmg-cv16)
SLOW_RATES=(64kbit 256kbit 1mbit)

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
    blackout | erosd | slurmctld) host=eros ;;
    cut | slow | fill) ((drawn > 1)) || host=eros ;;
    esac
}

usual_rate_of() {
    if [[ ${EROS_CHAOS_HOME-} && $1 != eros ]]; then
        echo 100mbit/20mbit
    else
        echo none
    fi
}

# plan_faults SEED COUNT PACE prints "MILLISECOND ACTION HOST [DAEMON or RATE]". A fault lasts for
# up to twice the test's LossTimeout, and overlaps with those of other hosts. PACE widens the gaps.
plan_faults() {
    local generator=$1 drawn deck=() fault host clock=0 count end
    local -A busy_until=()
    for ((count = 0; count < $2; count++)); do
        deal_fault
        aim_fault
        draw 200 7000
        clock=$((clock + drawn * $3))
        ((clock > ${busy_until[$host]:-0})) || clock=$((${busy_until[$host]} + 200))
        # slurmd cannot stop without the controller, and the wait would prolong its fault by 90 s.
        [[ $fault != halt ]] || ((clock > ${busy_until[eros]:-0})) ||
            clock=$((busy_until[eros] + 200))
        draw 1000 8000
        end=$((clock + drawn))
        case $fault in
        plug | blackout) printf '%s\n' "$clock off $host" "$end on $host" ;;
        reboot) printf '%s\n' "$clock off $host" "$((end = clock + 1)) on $host" ;;
        halt) printf '%s\n' "$clock halt $host" "$end on $host" ;;
        freeze) printf '%s\n' "$clock freeze $host" "$end thaw $host" ;;
        cut) printf '%s\n' "$clock cut $host" "$end mend $host" ;;
        slow)
            echo "$clock shape $host ${SLOW_RATES[drawn % ${#SLOW_RATES[@]}]}"
            echo "$end shape $host $(usual_rate_of "$host")"
            ;;
        fill) printf '%s\n' "$clock fill $host" "$end free $host" ;;
        agent) echo "$((end = clock)) kill $host eros-agent" ;;
        *) echo "$((end = clock)) kill $host $fault" ;;
        esac
        busy_until[$host]=$end
    done | sort -sn -k1,1
}

# play_faults COMMAND reads a plan, and runs the command after each event that leaves the
# controller on.
play_faults() {
    local at previous=0 action host detail pid controller=on
    while read -ru 4 at action host detail; do
        sleep "$((at - previous))e-3"
        previous=$at
        # slurmctld saves every five seconds, and forgets the jobs that came since.
        if [[ $detail == slurmctld || "$action $host" == 'off eros' ]]; then
            wait_until 30 slurm_has_saved_every_job
        fi
        echo "$(date +%T.%3N) $action $host $detail"
        if [[ $action == kill ]]; then
            wait_until 30 sandbox pid "$host" "$detail"
            pid=$(sandbox pid "$host" "$detail")
            kill -KILL "$pid"
        else
            sandbox "$action" "$host" ${detail:+"$detail"}
        fi
        [[ $host != eros || $action != o@(n|ff) ]] || controller=$action
        [[ $controller == off ]] || "$1"
    done 4<&0 </dev/null
}
