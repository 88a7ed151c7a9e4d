# shellcheck shell=bash
# Builds a host's root under $ROOT, inside the host's own mount namespace.

readonly PRODUCT_FOLDERS=("$BINDIR" "$SBINDIR" "$LIBEXECDIR" "$DATADIR" "$PLUGINDIR")
# All that a node sees of the machine, besides /etc and the product.
readonly SYSTEM_FOLDERS=(/bin /sbin /lib /lib32 /lib64 /usr /opt /dev /sys)

# memory_folder MODE PATH
memory_folder() {
    mount --mkdir -t tmpfs -o "mode=$1,size=1g" eros-sandbox "$2"
}

# borrow SOURCE TARGET: TARGET's folder must be ours.
borrow() {
    if [[ -L $1 ]]; then
        cp -P "$1" "$2"
    elif [[ -d $1 ]]; then
        mount --mkdir --rbind "$1" "$2"
    elif [[ -e $1 ]]; then
        : >"$2"
        mount --bind "$1" "$2"
    fi
}

# Replaces a borrowed folder with one of ours that borrows each of its entries.
shadow() (
    local entry
    shopt -s dotglob nullglob
    memory_folder "$(stat -c %a "$1")" "$ROOT/.shadow"
    chown --reference="$1" "$ROOT/.shadow"
    for entry in "$1"/*; do
        borrow "$entry" "$ROOT/.shadow/${entry##*/}"
    done
    mount --move "$ROOT/.shadow" "$1"
    rmdir "$ROOT/.shadow"
)

# Makes a folder exist in the new root without creating it on the machine.
make_room() {
    local parent=$ROOT$1
    [[ ! -d $parent ]] || return 0
    until [[ -d $parent ]]; do
        parent=${parent%/*}
    done
    [[ $(findmnt -no SOURCE -T "$parent" | tail -n 1) == eros-sandbox ]] || shadow "$parent"
    mkdir -p "$ROOT$1"
}

# graft SOURCE PATH
graft() {
    make_room "$2"
    mount --bind "$1" "$ROOT$2"
}

# The controller is the user's own machine, but for what its daemons write.
borrow_for_controller() {
    local entry name disk=$SANDBOX/$CONTROLLER
    for entry in /*; do
        is_among "$entry" /etc /proc /run || borrow "$entry" "$ROOT$entry"
    done
    graft "$disk/var/lib/eros" /var/lib/eros
    graft "$disk/var/spool" /var/spool
    for name in "${USERS[@]}"; do
        graft "$disk/home/$name" "/home/$name"
    done
}

borrow_for_node() {
    local entry
    for entry in "${SYSTEM_FOLDERS[@]}"; do
        borrow "$entry" "$ROOT$entry"
    done
    for entry in /usr /opt /sys; do
        [[ -L $entry || ! -d $entry ]] || mount -o remount,bind,ro "$ROOT$entry"
    done
    [[ ! -d $SANDBOX/$1/cpu ]] ||
        mount --bind "$SANDBOX/$1/cpu/" "$ROOT$(findmnt -fno TARGET -t cgroup -O cpu)"
    hide_user_files /usr/src /usr/local/src "$(<"$SANDBOX/origin")"
    borrow "$SANDBOX/$1/var" "$ROOT/var"
    memory_folder 1777 "$ROOT/tmp"
    memory_folder 1777 "$ROOT/dev/shm"
    mkdir -m 755 "$ROOT/home"
    mkdir -m 700 "$ROOT/root"
}

# Some people work in /opt or under /usr.
hide_user_files() {
    local folder
    for folder; do
        case $folder in
        /opt/?* | /usr/src | /usr/local/src)
            [[ ! -d $ROOT$folder ]] || memory_folder 755 "$ROOT$folder"
            ;;
        esac
    done
}

mount_product() {
    local folder
    for folder in "${PRODUCT_FOLDERS[@]}"; do
        if [[ ! -d $STAGE$folder ]]; then
            continue
        elif [[ ! -d $ROOT$folder ]]; then
            graft "$STAGE$folder" "$folder"
        elif [[ $STAGE ]]; then
            # The relative path keeps colons and commas in $STAGE out of the options.
            env -C "$STAGE$folder" mount -t overlay -o "lowerdir=.:$folder" product "$ROOT$folder"
        fi
    done
}

mount_etc() {
    local entry
    mkdir "$ROOT"/run/sandbox/{upper,work}
    env -C "$ROOT/run/sandbox" \
        mount --mkdir -t overlay -o lowerdir=/etc,upperdir=upper,workdir=work etc "$ROOT/etc"
    for entry in "$SANDBOX"/etc/*; do
        rm -rf "${ROOT:?}/etc/${entry##*/}"
        borrow "$entry" "$ROOT/etc/${entry##*/}"
    done
}

mount_run() {
    local entry
    memory_folder 755 "$ROOT/run"
    mkdir "$ROOT"/run/{dbus,munge,sandbox}
    owned_folder slurm 755 "$ROOT/run/slurm"
    for entry in "$SANDBOX/$1"/{daemons,environment,log} "$REQUESTS"; do
        borrow "$entry" "$ROOT/run/sandbox/${entry##*/}"
    done
    [[ ! -d $SANDBOX/$1/freezer ]] || borrow "$SANDBOX/$1/freezer/" "$ROOT$NODE_CGROUPS/freezer"
}

# The kernel has one boot id for all namespaces.
mount_proc() {
    mount --mkdir -t proc proc "$ROOT/proc"
    cat /proc/sys/kernel/random/uuid >"$ROOT/run/sandbox/boot_id"
    mount --bind "$ROOT/run/sandbox/boot_id" "$ROOT/proc/sys/kernel/random/boot_id"
}

enter_root() {
    ROOT=$SANDBOX/$1/root
    memory_folder 755 "$ROOT"
    if [[ $1 == "$CONTROLLER" ]]; then
        borrow_for_controller
    else
        borrow_for_node "$1"
    fi
    mount_run "$1"
    mount_etc
    mount_product
    mount_proc
    cd "$ROOT" || exit
    pivot_root . .
    umount --lazy --no-canonicalize .
    cd /
}
