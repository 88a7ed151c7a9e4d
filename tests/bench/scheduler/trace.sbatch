#!/bin/bash
# trace.sbatch END CHECKPOINT_SECONDS [GROW_SECONDS]
# Each node works until the time END. Work is time spent in the loop, and counts if it reaches the
# end through the checkpoints. Under stock Slurm those are files that both nodes share.
# It asks for no GPU, since stock Slurm 22.05 can lose one in a requeue and fail the job.
#SBATCH --nodes=1-2 --chdir=/ --output=/dev/null
#EROS variant pair   --nodes=2
#EROS variant single --nodes=1
#EROS promote

work() {
    local saved=${EROS_CHECKPOINT_DIR:-/run/sandbox/log}/work done_us from stop='' task
    trap 'stop=yes' TERM
    done_us=$(tail -n 1 "$saved-$SLURM_PROCID")
    while ((EPOCHSECONDS < $1)); do
        from=${EPOCHREALTIME/[.,]/}
        SECONDS=0
        while [[ -z $stop ]] && ((SECONDS < $2 && EPOCHSECONDS < $1)); do
            sleep 0.25
        done
        echo $((done_us += ${EPOCHREALTIME/[.,]/} - from)) >>"$saved-$SLURM_PROCID"
        [[ -z ${EROS_VARIANT-} ]] || eros checkpoint
        [[ -z $stop ]] || exit 143
    done
    for ((task = SLURM_PROCID; task < 2; task += SLURM_JOB_NUM_NODES)); do
        done_us=$(tail -n 1 "$saved-$task")
        echo "$task ${done_us:-0}" >>/run/sandbox/log/kept
    done
}

# Stock Slurm never gives a running job more nodes, but the job can watch for them itself.
requeue_to_grow() {
    local idle_since=$SECONDS
    while sleep 1; do
        [[ $(sinfo -h -t idle -o %t) == idle ]] || idle_since=$SECONDS
        ((SECONDS - idle_since < $1)) || scontrol requeue "$SLURM_JOB_ID"
    done
}

echo "$EPOCHREALTIME $SLURM_JOB_NUM_NODES" >>/run/sandbox/log/starts
[[ -z ${3-} || $SLURM_JOB_NUM_NODES == 2 ]] || requeue_to_grow "$3" &
srun --kill-on-bad-exit=0 bash -c "$(declare -f work); work $1 $2"
