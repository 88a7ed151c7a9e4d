#!/usr/bin/env bats
# make install from a clone, in a clean Debian 12. Each case goes on from the one before.

load root

setup_file() {
    make_root
    git clone -q --bare --no-local "$SOURCE" "$ROOT/srv/origin.git"
    apt_install git
}

teardown_file() {
    remove_root
}

@test "a clone builds and installs as the manual says" {
    in_root git clone -q file:///srv/origin.git /srv/checkout
    in_root sh -c 'cd /srv/checkout && ./bootstrap build && make -C build install'
    # Only for the last case: an uninstall needs the build, which must not be found where it was.
    tar -C "$ROOT/srv" --remove-files -cf "$ROOT/srv/checkout.tar" checkout
    [[ ! -e $ROOT/srv/checkout && -z $(find "$ROOT/etc" -name '*eros*') ]]
}

@test "it runs the main job with the checkout removed" {
    run_main_job /usr/local
}

@test "make uninstall leaves no file" {
    tar -C "$ROOT/srv" -xf "$ROOT/srv/checkout.tar"
    in_root make -s -C /srv/checkout/build uninstall
    our_files | diff - /dev/null
}
