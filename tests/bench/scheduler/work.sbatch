#!/bin/bash
# work.sbatch MEGABYTES PERIOD QUIET END
# Stands in for data-parallel training. Its work is time in its loop, on all of its nodes, and the
# batch host saves for all: every PERIOD seconds, on SIGTERM, and at the time END. With QUIET above
# 0 it saves at once, and then not for that many seconds. journal.py reads what it notes.
# It asks for no GPU, since stock Slurm 22.05 can lose one in a requeue and fail the job.
#SBATCH --nodes=1-2 --chdir=/ --output=/dev/null
#EROS variant pair   --nodes=2
#EROS variant single --nodes=1
#EROS promote
readonly BYTES=$(($1 * 1000000)) PERIOD=$2 QUIET=$3 END=$4
readonly WEIGHTS=${EROS_CHECKPOINT_DIR:-/var/tmp}/weights SHARED=/var/shared

exec 2>>/run/sandbox/log/journal

note() {
    echo "$1 ${EPOCHREALTIME/,/.} ${*:2}" >&2
}

# A checkpoint is its id on a line, and then random bytes. Ids grow, and 0 means none.
id_in() {
    head -n 1 "$1" 2>/dev/null || echo 0
}

# Under stock Slurm the job moves its checkpoints itself, as well as a shared filesystem lets it:
# it saves on its own disk, copies in the background, and reads back only what that disk lacks.
fetch_shared() {
    until mountpoint -q $SHARED; do sleep 0.1; done
    (($(id_in $SHARED/weights) > $(id_in "$WEIGHTS"))) || return 0
    cp $SHARED/weights "$WEIGHTS.new" && mv "$WEIGHTS.new" "$WEIGHTS"
}

keep_sharing() {
    while sleep 1; do
        (($(id_in "$WEIGHTS") > $(id_in $SHARED/weights))) || continue
        dd if="$WEIGHTS" of="$SHARED/from-$SLURMD_NODENAME" bs=1M conv=fsync &&
            mv "$SHARED/from-$SLURMD_NODENAME" $SHARED/weights
    done
}

commit() {
    if [[ ${EROS_VARIANT-} ]]; then
        eros checkpoint
    else
        sync "$WEIGHTS"
    fi
}

# noise ID: a cipher's key stream, since /dev/urandom is several times slower.
noise() {
    truncate -s $BYTES /tmp/zeros &&
        openssl enc -aes-128-ctr -bufsize 1048576 -in /tmp/zeros \
            -K "$(printf %032d "$1")" -iv "$(printf %032d 0)"
}

# save ID: SIGTERM does not cut it short.
save() (
    trap '' TERM
    { echo "$1" && noise "$1"; } >"$WEIGHTS.new" && mv "$WEIGHTS.new" "$WEIGHTS" &&
        note written "$1" && commit && note committed "$1"
)

if [[ -z ${EROS_VARIANT-} ]]; then
    fetch_shared || exit
    keep_sharing &
fi
id=$(id_in "$WEIGHTS")
((id == 0)) || (($(stat -c %s "$WEIGHTS") == BYTES + ${#id} + 1)) || id=damaged
stop='' pause=$((QUIET > 0 && SLURM_RESTART_COUNT == 0 ? 0 : PERIOD))
trap 'stop=yes' TERM
note start "$id" "$SLURMD_NODENAME" "$SLURM_JOB_NUM_NODES"
[[ $id != damaged ]] || exit
srun --overlap sleep infinity &
while [[ -z $stop ]] && ((EPOCHSECONDS < END)); do
    from=${EPOCHREALTIME/,/.}
    ((pause < END - EPOCHSECONDS)) || pause=$((END - EPOCHSECONDS))
    sleep "$pause" &
    wait $!
    parent=$id id=${EPOCHREALTIME/[.,]/}
    note save "$id" "$parent" "$from" "$SLURM_JOB_NUM_NODES"
    save "$id"
    pause=$((pause == 0 ? QUIET : PERIOD))
done
((EPOCHSECONDS >= END)) || exit 143
note end "$id"
