#!/usr/bin/env bats
# The man pages, the completion and the units keep up with what is installed.

bats_require_minimum_version 1.5.0

setup() {
    SOURCE=$BATS_TEST_DIRNAME/../..
    PAGES=$SOURCE/doc/man
    PREFIX=${EROS_TEST_BINDIR:?run make check}/..
    PATH=$EROS_TEST_BINDIR:$PATH
    mapfile -t COMMANDS < <(eros --help | awk '/^  [a-z]/ { print $1 }')
    ((${#COMMANDS[@]} > 5))
}

# complete_line WORD...: prints what Tab offers for the last word.
complete_line() {
    local function
    # shellcheck source=etc/completion.bash
    . "$PREFIX/share/bash-completion/completions/$1"
    function=$(complete -p "$1" | grep -oP -- '-F \K\S+')
    COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)) COMPREPLY=()
    "$function" "$1" "${*: -1}" "${*: -2:1}"
    printf '%s\n' "${COMPREPLY[@]}"
}

# mentions PAGE TEXT
mentions() {
    tr -d '\134' <"$PAGES/$1.scd" | grep -qF -- "$2" || { echo "$1 lacks $2" && false; }
}

@test "each program and command has a page, which names all of its options" {
    local program command option
    for program in "$PREFIX"/bin/* "$PREFIX"/sbin/*; do
        ls "$PAGES/${program##*/}".[18].scd
    done
    for command in "${COMMANDS[@]}"; do
        mentions eros.1 "*$command*"
        for option in $(eros "$command" --help | grep -oE -- '--[a-z][a-z-]*'); do
            mentions "eros-$command.1" "$option"
        done
    done
}

@test "each command's page is installed" {
    local command
    command -v scdoc || skip 'scdoc is missing'
    for command in "${COMMANDS[@]}"; do
        ls "$PREFIX/share/man/man1/eros-$command.1"
    done
}

# keys_in_code TABLE
keys_in_code() {
    sed -n "/^static const struct key $1\[\]/,/^};/p" "$SOURCE/src/lib/config/config.c" |
        grep -oP '\{"\K\w+' | sort
}

# keys_in_page SECTION
keys_in_page() {
    sed -n "/^# \[$1/,/^# /p" "$PAGES/eros.conf.5.scd" | grep -oP '^\*\K\w+(?=\*( = .*)?$)' | sort
}

@test "eros.conf(5) has just the keys that are read, in their sections" {
    keys_in_code cluster_keys | grep -x Controller
    diff <(keys_in_code cluster_keys) <(keys_in_page cluster)
    diff <(keys_in_code node_keys) <(keys_in_page node)
}

@test "the manual's examples of eros.conf are accepted" {
    export EROS_CONF=$BATS_TEST_TMPDIR/eros.conf
    local page sections
    for page in "$PAGES/eros.conf.5.scd" "$SOURCE/doc/admin.md"; do
        sed -n '/^\[cluster\]/,/^```/p' "$page" | grep -v '^```' >"$EROS_CONF"
        "$PREFIX/sbin/erosd" --check
    done
    # These pages show sections to add to such a file.
    for page in cache paths power traffic; do
        sections=$(awk '/^ *```/ { is_inside = /ini/; next } is_inside' "$SOURCE/doc/$page.md")
        [[ $sections ]]
        printf '%s\n' '[cluster]' 'Controller = eros' '[node cmg-cv16]' "$sections" >"$EROS_CONF"
        "$PREFIX/sbin/erosd" --check
    done
}

@test "systemd is told to restart a slurmd that has given up on its device" {
    grep -x Restart=on-failure "$PREFIX/lib/systemd/system/slurmd.service.d/eros.conf"
}

@test "Tab completes each command of eros, and its options" {
    local command
    for command in "${COMMANDS[@]}"; do
        complete_line eros "${command:0:2}" | grep -x "$command"
    done
    [[ $(complete_line eros enable --r) == --replace-power-save ]]
    [[ $(complete_line eros status --js) == --json ]]
    [[ -z $(complete_line eros plan '') ]]
}

@test "Tab completes eros-sandbox and eros-kg" {
    [[ $(complete_line eros-sandbox tha) == thaw ]]
    [[ $(complete_line eros-sandbox up --sto) == --stock ]]
    [[ $(complete_line eros-sandbox off h) == hb5u ]]
    [[ $(complete_line eros-sandbox stop hb5u e) == $'eros-agent\nerosd' ]]
    [[ -e $PREFIX/bin/eros-kg ]] || return 0
    [[ $(complete_line eros-kg se) == selftest ]]
    [[ $(complete_line eros-kg complex b) == best ]]
    [[ $(complete_line eros-kg complex train --ran) == --rank ]]
}
