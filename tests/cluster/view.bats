#!/usr/bin/env bats
# What a job's steps see of the files on a node, through spank/eros.
# shellcheck disable=SC2154,SC2016,SC2030,SC2031 # work.bash sets $id

load helpers
load jobs
load work

setup_file() {
    sandbox_up --eros-conf '[node hb5u]' --eros-conf 'CacheSize = 60M'
}

# in_home COMMAND...: as user1, in ~/project on the controller.
in_home() {
    as_user user1 bash -c 'mkdir -p ~/project && cd ~/project && "$@"' - "$@"
}

# run_job SBATCH_ARGUMENT...: sooner done than sbatch --wait.
run_job() {
    start "$@" && await_job "$id" COMPLETED
}

# Those of slurmd, which are the node's own.
mounts_of() {
    on_node "$1" cat /proc/self/mountinfo
}

namespaces_of() {
    on_node "$1" bash -c 'readlink /proc/[0-9]*/ns/mnt | sort -u | wc -l'
}

cached_folders() {
    find "$EROS_SANDBOX/$1/var/spool/eros/cache" -mindepth 2 -maxdepth 2 -name "$2" | wc -l
}

received_by() {
    on_node "$1" ip -s -j link show eth0 | jq '.[0].stats64.rx.bytes'
}

# make_environment FOLDER MEGABYTES
make_environment() {
    mkdir -p "$1"/{bin,lib}
    echo 'home = /usr/bin' >"$1/pyvenv.cfg"
    head -c "$2M" /dev/urandom >"$1/lib/large.so"
    for name in {1..3000}; do
        echo "$name" >"$1/lib/module-$name.py"
    done
    touch -d @1700000000 "$1/lib/module-1.py"
    ln -s lib "$1/lib64"
    chown -hR --reference=. "$1"
}

# bats test_tags=short
@test "every step on every node has the project, its data and a home at their own paths, and no mount outlives the job" {
    mounts=$(mounts_of hb5u)
    in_home bash -c 'mkdir -p ~/sets/toy logs && echo 7 >~/sets/toy/n && echo code >code'
    write_script <<EOF
#EROS variant pair --nodes=2
#EROS input code ~/sets/toy
#EROS output logs ~/results/sum
cd "\$HOME/project" && [[ \$SLURM_SUBMIT_DIR == \$PWD ]] || exit
srun --output="\$PWD/logs/%N" bash -c 'echo \$(pwd -P) \$(cat code ~/sets/toy/n)' || exit
mkdir -p ~/results && echo 14 >~/results/sum && echo ready
$GATE
EOF
    id=$(in_home sbatch --parsable -o "$PWD/slurm-%j.out" "$PWD/job.sh")
    await_log ^ready
    prints $'code\ncode' in_home timeout 30 srun --jobid "$id" --overlap -N2 -n2 cat code
    prints "$mounts" mounts_of hb5u
    open_gate "$(batch_host)"
    await_job "$id" COMPLETED
    prints $'/home/user1/project code 7\n/home/user1/project code 7\n14' \
        in_home cat logs/hb5u logs/cmg-cv16 ../results/sum
    for node in hb5u cmg-cv16; do
        wait_until 30 prints 1 namespaces_of $node
        prints '' on_node $node ls -A /home
    done
    prints "$mounts" mounts_of hb5u
}

# bats test_tags=short
@test "no job reads another's home, wherever it is, while an admin's folder and the user's own home stay" {
    on_node hb5u bash -c 'set -e
        for home in /home/owner /home/LAB/user2 /var/tmp/far; do
            install -d -o user2 $home && echo secret >$home/diary
        done
        install -d -o user1 /home/user1 && echo own >/home/user1/notes
        mkdir /home/software && echo shared >/home/software/tool
        cp /etc/passwd /run/passwd && mount --bind /run/passwd /etc/passwd
        sed "s|:/home/user2:|:/home/LAB/user2:|" /etc/passwd >/run/edited && cat /run/edited >/etc/passwd
        echo "far:*:$(id -u user2):1::/var/tmp/far:" >>/etc/passwd'
    look='grep -rh . /home /var/tmp/far | sort | paste -sd" "'
    prints 'own secret secret secret shared' on_node hb5u --user user1 bash -c "$look"
    write_script <<<$'#EROS variant only\n'"$look; srun bash -c '$look'"
    run_job -w hb5u job.sh
    seen=$(as_user user1 timeout 30 srun -w hb5u -D / bash -c "$look")
    on_node hb5u bash -c 'umount /etc/passwd && rm -r /home/* /var/tmp/far'
    prints $'own shared\nown shared' cat "slurm-$id.out"
    [[ $seen == 'own shared' ]]
}

# bats test_tags=short
@test "a folder appears where the node has none, and what was made for it is removed" {
    as_root install -d -o user1 /eros-test-data # the controller's root folder is the sandbox's own
    as_user user1 bash -c 'mkdir /eros-test-data/set && echo 5 >/eros-test-data/set/n'
    write_script <<'EOF'
#EROS variant pair --nodes=2
#EROS input /eros-test-data/set
srun bash -c 'cat /eros-test-data/set/n; pwd -P; touch /tmp/shared-as-ever' | sort -u
EOF
    run_job job.sh
    prints "$PWD"$'\n5' cat "slurm-$id.out"
    for node in hb5u cmg-cv16; do
        wait_until 30 prints shared-as-ever on_node $node ls /tmp
        on_node $node test ! -e /eros-test-data
    done
}

@test "a job's folder never covers one of the node's that its user could not change" {
    on_node hb5u bash -c 'mkdir -p "$1/tools" && echo "the nodes" >"$1/tools/run" && ln -s /etc "$1/link"' - "$PWD"
    mkdir -m 777 tools link project && echo "the users" | tee tools/run >link/ld.so.preload
    write_script <<<$'#EROS input run\ncat run "$EROS_SUBMIT_DIR/run"'
    cd tools
    run_job -w hb5u ../job.sh
    grep '^eros: .*/tools cannot be shown at that path: .*which you may not change; the job runs in ' "slurm-$id.out"
    prints $'the users\nthe nodes' tail -n 2 "slurm-$id.out"

    cd ../project
    write_script <<<"#EROS input ${PWD%/*}/link"$'\necho ran'
    start -w hb5u job.sh
    await_job "$id" FAILED
    on_node hb5u rm -r "$BATS_RUN_TMPDIR"
    prints 78:0 exit_code_of "$id"
    await_log "/link cannot be shown at that path: it would lie among the node's own programs"
    run -1 grep -x ran "slurm-$id.out"
}

@test "a checkpoint keeps what its links lead to in the project, and no link fetches another's home" {
    on_node hb5u bash -c 'install -d -o user2 /home/owner/sub && chown user2 /home/owner &&
        echo secret >/home/owner/sub/diary'
    write_script <<'EOF'
#EROS live watched/sub
#EROS output taken
mkdir model && echo weights >model/file && ln -s "$PWD/model/file" model/inner
ln -s "$PWD/model" "$EROS_CHECKPOINT_DIR/latest" && ln -s /home/owner watched && ln -s /home/owner taken
eros checkpoint --wait; exit 1
EOF
    start -w hb5u job.sh
    await_job "$id" FAILED
    as_user user1 eros fetch "$id" kept
    on_node hb5u rm -r /home/owner
    prints $'weights\nweights' cat kept/latest/{file,inner}
    prints '' find . -name diary
}

@test "a project that is reached by a link has that path too" {
    mkdir -p store/sub && echo code >store/code && echo 'input code' >store/.eros && chown -R --reference=. store
    as_user user1 ln -s "$PWD/store" /home/user1/linked
    id=$(as_user user1 bash -c 'cd ~/linked/sub && sbatch --parsable -o "$1/slurm-%j.out" --wrap "cd ~/linked && cat code"' - "$PWD")
    await_job "$id" COMPLETED
    prints code cat "slurm-$id.out"
}

@test "a real home and its .cache stay in reach of a job that is submitted from the home" {
    on_node hb5u bash -c 'mkdir -p /home/user1/.cache && cd /home/user1 && echo tool >tool &&
        echo token >.cache/token && chown -R user1 .'
    write_script <<<$'#EROS input given\ncat given ~/tool ~/.cache/token'
    id=$(as_user user1 bash -c 'cd && echo given >given && sbatch --parsable -w hb5u -o "$1/slurm-%j.out" "$1/job.sh"' - "$PWD")
    await_job "$id" COMPLETED
    on_node hb5u rm -r /home/user1
    prints $'given\ntool\ntoken' cat "slurm-$id.out"
}

@test "a job is not shown below another user's folder in /tmp, and a /tmp of its own is root's" {
    wait_until 30 on_node hb5u test ! -e "$BATS_RUN_TMPDIR"
    on_node hb5u --user user2 mkdir -m 777 "$BATS_RUN_TMPDIR"
    write_script <<<$'#EROS variant only\npwd'
    run_job -w hb5u job.sh
    on_node hb5u rmdir "$BATS_RUN_TMPDIR"
    grep "another user has made $BATS_RUN_TMPDIR on the node; the job runs in" "slurm-$id.out"

    loose=$(as_user user1 mktemp -p /var/tmp) && echo loose >"$loose"
    write_script <<<"#EROS input $loose"$'\n'"cat $loose; stat -c '%a %U' /var/tmp"
    run_job -w hb5u job.sh
    rm "$loose"
    prints $'loose\n1777 root' cat "slurm-$id.out"
}

# bats test_tags=short
@test "an environment is kept once, a job's changes to it reach no other, and only what has changed crosses" {
    make_environment .venv 10
    echo one >train.py
    write_script <<'EOF'
#EROS input .venv train.py
#EROS output none
echo $(cat train.py .venv/lib64/module-{1,2}.py) $(stat -c '%Y %U' .venv/lib/module-1.py)
echo changed >>.venv/lib/module-1.py && rm .venv/lib/module-2.py || exit
srun bash -c 'echo $(cat .venv/lib/module-{1,2}.py 2>/dev/null) && touch .venv/new' && ls .venv/new
stat -c %i .venv/lib/large.so
EOF
    expect() {
        before=$(received_by hb5u)
        run_job -w hb5u job.sh
        moved=$(($(received_by hb5u) - before))
        echo "$moved bytes"
        prints "$1 1700000000 user1"$'\n1 changed\n.venv/new' head -n 3 "slurm-$id.out"
        inode=$(sed -n 4p "slurm-$id.out")
    }
    expect 'one 1 2'
    first=$inode
    echo two >train.py
    expect 'two 1 2'
    # Its manifest alone has twice as many.
    ((moved < 250000 && inode == first))
    echo 22 >.venv/lib/module-2.py
    expect 'two 1 22'
    ((moved < 250000 && inode == first))
    prints 1 cached_folders hb5u contents.json
}

@test "~/.cache lasts between a user's jobs, is theirs alone, and counts against CacheSize" {
    write_script <<<$'#EROS variant only\ncat ~/.cache/kept ~/lost 2>/dev/null; echo $USER | tee ~/lost >~/.cache/kept\nhead -c "$1" /dev/zero >~/.cache/large'
    run_job -w hb5u job.sh 1M
    as_user user2 bash -c 'cd && cat >job.sh && sbatch -Q --wait -w hb5u -o log job.sh 0' <job.sh
    prints '' as_user user2 cat /home/user2/log
    run_job -w hb5u job.sh 70M
    prints user1 cat "slurm-$id.out"
    wait_until 30 prints '' find "$EROS_SANDBOX/hb5u/var/spool/eros" -name large -size +1
    run_job -w hb5u job.sh 1M
    prints '' cat "slurm-$id.out"
}
