# shellcheck shell=bash
# up --accounting: MariaDB and slurmdbd on the controller. The database listens only on a socket
# in the controller's own /run, and knows slurmdbd by its user id.

readonly DATABASE=/var/spool/mariadb DATABASE_SOCKET=/run/mysqld/mysqld.sock
readonly ACCOUNT=lab

has_accounting() {
    [[ -e $SANDBOX/accounting ]]
}

require_accounting_programs() {
    local program
    for program in mariadbd mariadb-install-db slurmdbd sacctmgr; do
        command -v "$program" >/dev/null ||
            die "$program is missing: --accounting needs mariadb-server and slurmdbd"
    done
}

# Prints the lines for slurm.conf.
write_accounting() {
    local user uid _
    touch "$SANDBOX/accounting"
    user=$(slurm_user 2>/dev/null)
    IFS=: read -r _ _ uid _ < <(account_of "$user")
    install -o "$uid" -m 600 /dev/stdin "$SANDBOX/etc/slurm/slurmdbd.conf" <<EOF
DbdHost=$CONTROLLER
SlurmUser=$user
PidFile=/run/slurm/slurmdbd.pid
LogFile=/run/sandbox/log/slurmdbd.log
StorageType=accounting_storage/mysql
StorageHost=localhost
StorageUser=$user
EOF
    printf '%s\n' AccountingStorageType=accounting_storage/slurmdbd \
        "AccountingStorageHost=$CONTROLLER" AccountingStorageEnforce=limits,qos \
        AccountingStorageTRES=gres/gpu
}

database_user() {
    sed -n 's/^StorageUser=//p' /etc/slurm/slurmdbd.conf
}

# A commit is not flushed, since the machine's page cache outlives a host.
exec_database() {
    exec env --default-signal mariadbd --no-defaults --user="$(database_user)" \
        --datadir="$DATABASE" --socket="$DATABASE_SOCKET" --skip-networking \
        --innodb-log-file-size=8M --innodb-flush-log-at-trx-commit=2
}

create_database() {
    local user
    user=$(database_user)
    install -d -o "$user" -m 700 "$DATABASE" "${DATABASE_SOCKET%/*}"
    [[ ! -d $DATABASE/mysql ]] || return 0
    mariadb-install-db --no-defaults --user="$user" --auth-root-socket-user="$user" \
        --datadir="$DATABASE" --skip-test-db --skip-name-resolve --innodb-log-file-size=8M >/dev/null
    # A slurmdbd that has to make its own database dies once, with the client of MariaDB 11.8.
    install -d -o "$user" -m 700 "$DATABASE/slurm_acct_db"
}

create_accounts() {
    local IFS=,
    poll 40 sacctmgr -n list cluster &>/dev/null || die "slurmdbd does not answer"
    [[ -z $(sacctmgr -n list account $ACCOUNT) ]] || return 0
    sacctmgr -Qi add cluster sandbox
    sacctmgr -Qi add account $ACCOUNT
    sacctmgr -Qi add user "${USERS[*]}" account=$ACCOUNT
}

# On the controller, as it boots, just before this daemon starts.
prepare_accounting_for() {
    case $1 in
    mariadbd) create_database ;;
    slurmdbd) poll 40 is_usable "$DATABASE_SOCKET" || die "MariaDB does not start" ;;
    slurmctld) create_accounts ;;
    esac
}
