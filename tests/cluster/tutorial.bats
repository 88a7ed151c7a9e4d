#!/usr/bin/env bats
# Follows doc/tutorial.md: types each of its commands, and expects each line that it shows.
# Only the pace differs. An epoch takes 3 s instead of 20, and a save settles in 1 s instead of 10.

load helpers
load jobs

PAGE=$BATS_TEST_DIRNAME/../../doc/tutorial.md

setup() {
    [[ -z $(reason_to_skip) ]] || skip "$(reason_to_skip)"
    export EROS_SANDBOX=$BATS_FILE_TMPDIR/sandbox
    cd /
}

teardown() {
    [[ -z $(reason_to_skip) && -d $EROS_SANDBOX ]] || return 0
    show_daemon_logs
    sandbox_down
}

teardown_file() {
    :
}

# blocks HEADING KIND: the lines in that section's code blocks of that kind.
blocks() {
    awk -v heading="## $1" -v fence="\`\`\`$2" '
        /^## / { inside = $0 == heading }
        /^```/ { wanted = inside && $0 == fence; next }
        wanted' "$PAGE"
}

# Stands in for the page's sudo, which only ever runs the sandbox.
sudo() {
    [[ $1 == build/stage/usr/local/bin/eros-sandbox ]] || return
    case ${*:2} in
    up) sandbox_up --eros-conf '[cluster]' --eros-conf 'SettleTime = 1' ;;
    down) sandbox_down ;;
    *) sandbox "${@:2}" ;;
    esac
}

# Logs in as the page does, and types this in the folder where the last command left off.
type_as_user() {
    eval "$(blocks 'Log in' console | sed -n 's/^\$ //p')" <<END
[[ ! -e ~/.folder ]] || cd "\$(<~/.folder)"
trap 'pwd >~/.folder' EXIT
$1
END
}

without_ages() {
    sed -E 's/ +/ /g; s/\b[0-9]+s\b/AGE/g'
}

# shows COMMAND LINES: whether user1's command succeeds, and prints these lines among others.
shows() {
    local printed
    printed=$(type_as_user "$1" 2>&1) || { echo "$printed" && return 1; }
    echo "$printed"
    [[ -z $2 ]] || ! without_ages <<<"$2" | grep -vxFf <(without_ages <<<"$printed")
}

# step LINE SHOWN. A command that only looks is repeated, as a reader would repeat it.
step() {
    echo "$1"
    case $1 in
    '$ ./bootstrap build'* | '$ make -C build stage') ;; # make check has done these
    '$ '*' bash') ;;                                     # see type_as_user
    '$ '*) eval "${1#* }" ;;
    'user1$ cat '* | 'user1$ eros status'*) wait_until 90 shows "${1#* }" "$2" ;;
    *) shows "${1#* }" "$2" ;;
    esac
}

follow() {
    local lines line command='' shown=''
    type_in_scripts "$1"
    mapfile -t lines < <(blocks "$1" console)
    for line in "${lines[@]}" '$ '; do
        if [[ $line == '$ '* || $line == 'user1$ '* ]]; then
            [[ -z $command ]] || step "$command" "$shown"
            command=$line shown=''
        else
            shown+=${shown:+$'\n'}$line
        fi
    done
}

type_in_scripts() {
    local text
    text=$(blocks "$1" sh | sed 's/time.sleep(20)/time.sleep(3)/')
    [[ -z $text ]] || type_as_user "$text"
}

job_went_on_from_its_save() {
    local log epochs
    wait_until 30 job_is 1 COMPLETED
    log=$(type_as_user 'cat train.log')
    echo "$log"
    epochs=$(sed -n '/attempt 2/,$ s/^epoch //p' <<<"$log")
    ((${epochs%%$'\n'*} > 1))
    [[ $epochs == "$(seq "${epochs%%$'\n'*}" 10)" ]]
    prints '["interrupted","completed"]' \
        type_as_user "eros status --job 1 --json | jq -c '[.attempts[].outcome]'"
}

@test "the tutorial's job outlasts a pulled plug, and goes on from its save" {
    local headings heading
    mapfile -t headings < <(sed -n 's/^## //p' "$PAGE")
    [[ ${headings[*]} == *'Clean up'* ]]
    for heading in "${headings[@]}"; do
        [[ $heading != 'Clean up' ]] || job_went_on_from_its_save
        follow "$heading"
    done
    [[ ! -e $EROS_SANDBOX ]]
}
