# shellcheck shell=bash
# Completes eros, eros-kg and eros-sandbox. Commands and options are read from their --help.

_eros_options() {
    "$@" --help 2>/dev/null | grep -oE -- '--[a-z][a-z0-9-]*'
    echo --help
}

# Prints the words at the start of each entry of a list of commands.
_eros_commands() {
    "$1" --help 2>/dev/null | grep -oP '^  \K[a-z-]+(( \|)? [a-z-]+(?=  | [A-Z|]))*'
}

# A slurmctld that is away must not keep the shell waiting.
_eros_nodes() {
    timeout 2 sinfo -hN -o %N 2>/dev/null
}

_eros_jobs() {
    timeout 2 squeue -h -o %A 2>/dev/null
}

# With no match, readline offers file names.
_eros_offer() {
    mapfile -t COMPREPLY < <(compgen -W "$1" -- "${COMP_WORDS[COMP_CWORD]}" | sort -u)
}

_eros() {
    local program=${COMP_WORDS[0]} command=${COMP_WORDS[1]}
    if ((COMP_CWORD == 1)); then
        _eros_offer "$(_eros_commands "$program" | cut -d' ' -f1) --help --version"
        return
    fi
    case $command/$3/$2 in
    */*/-*) _eros_offer "$(_eros_options "$program" "$command")" ;;
    */--job/* | why/*) _eros_offer "$(_eros_jobs)" ;;
    fetch/fetch/* | fetch/--*/[0-9]*) _eros_offer "$(_eros_jobs)" ;;
    notify/notify/*) _eros_offer 'on off' ;;
    */--user/*) _eros_offer "$(compgen -u)" ;;
    */--controller/*) _eros_offer "$(compgen -A hostname)" ;;
    */--node/* | */--measure/* | wake/* | enable/*) _eros_offer "$(_eros_nodes)" ;;
    esac
}

_eros_kg() {
    local program=${COMP_WORDS[0]} actions
    actions=$(_eros_commands "$program" | awk -v group="${COMP_WORDS[1]}" '$1 == group { print $2 }')
    if ((COMP_CWORD == 1)); then
        _eros_offer "$(_eros_commands "$program" | cut -d' ' -f1) --help --version"
    elif ((COMP_CWORD == 2)) && [[ $actions ]]; then
        _eros_offer "$actions"
    elif [[ $2 == -* ]]; then
        _eros_offer "$(_eros_options "$program" "${COMP_WORDS[1]}" ${actions:+"${COMP_WORDS[2]}"})"
    fi
}

_eros_sandbox() {
    local program=${COMP_WORDS[0]}
    if ((COMP_CWORD == 1)); then
        _eros_offer "$(_eros_commands "$program" | tr -d '|') --help --version"
        return
    fi
    case ${COMP_WORDS[1]}/$3/$2 in
    up/*/-*) _eros_offer "$("$program" --help | grep -oP '^    \K--[a-z=-]+')" ;;
    exec/*/-*) _eros_offer '--node --user' ;;
    exec/--user/*) _eros_offer "user1 user2 $(compgen -u)" ;;
    */--node/* | */--off/*) _eros_offer 'hb5u cmg-cv16' ;;
    up/* | down/* | exec/*) ;;
    pid/"${COMP_WORDS[2]}"/* | stop/"${COMP_WORDS[2]}"/* | start/"${COMP_WORDS[2]}"/*)
        _eros_offer 'dbus logind munged slurmctld slurmd erosd eros-agent'
        ;;
    *) _eros_offer 'eros hb5u cmg-cv16' ;;
    esac
}

complete -o default -F _eros eros
complete -o default -F _eros_kg eros-kg
complete -o default -F _eros_sandbox eros-sandbox
