#!/bin/bash
# Usage: timeline.sh FILE
# Runs one job in a sandbox while its nodes go off and on, and draws the run. Needs root, and
# eros-sandbox on the PATH.
set -euo pipefail

picture=$(realpath "${1:?name the SVG file to write}")
EROS_SANDBOX=$(mktemp -d /tmp/eros-timeline.XXXXXX)
export EROS_SANDBOX
trap 'eros-sandbox down' EXIT
cd /

as_user() {
    eros-sandbox exec --user user1 env -C /home/user1 "$@"
}

# let_run ATTEMPT SECONDS
let_run() {
    local deadline=$((SECONDS + 90))
    until as_user grep -qs "^attempt $1 " slurm-1.out; do
        ((SECONDS < deadline))
        sleep 0.5
    done
    sleep "$2"
}

eros-sandbox up --eros-conf '[cluster]' --eros-conf 'PromoteAfter = 8s'
as_user sbatch <<'END'
#!/bin/bash
#EROS variant pair   --nodes=2 --gpus-per-node=1
#EROS variant single --nodes=1 --gpus-per-node=1
#EROS promote
echo "attempt $EROS_ATTEMPT runs $EROS_VARIANT"
trap exit TERM
if ((EROS_ATTEMPT < 4)); then sleep 600; else sleep 18; fi
END
let_run 1 20
eros-sandbox off hb5u
let_run 2 32
eros-sandbox halt cmg-cv16
sleep 10
eros-sandbox on cmg-cv16
let_run 3 28
eros-sandbox on hb5u
let_run 4 22
as_user eros forecast --svg timeline.svg
as_user cat timeline.svg >"$picture"
