#!/usr/bin/env bats
# The packages in a clean Debian 12. Each case goes on from the one before.

load root

setup_file() {
    make_root
    copy_packages
}

teardown_file() {
    remove_root
}

@test "lintian finds no error" {
    lintian --fail-on error "$EROS_BUILD"/deb/*.changes
}

@test "the packages install and upgrade with their dependencies alone, and enable nothing" {
    in_root sh -c 'apt-get install -qqy --no-install-recommends /srv/deb/*.deb' >/dev/null
    in_root sh -c 'dpkg -i /srv/deb/*.deb' >/dev/null
    in_root eros --version
    ls "$ROOT"/usr/share/man/man5/eros.conf.5.gz "$ROOT"/lib/systemd/system/eros{d,-agent}.service
    [[ -z $(find "$ROOT/etc" -name '*eros*') ]]
}

@test "they admit this release of Slurm and no other" {
    local release low high
    release=$(in_root slurmd -V) && release=${release##* }
    read -r low high < <(in_root dpkg-query -W -f "\${Depends}" slurm-eros |
        grep -oP 'slurm-wlm-basic-plugins \(\S+ \K[^)]+' | xargs)
    dpkg --compare-versions "$release-99" ge "$low"
    dpkg --compare-versions "$release-99" lt "$high"
    dpkg --compare-versions "${release%.*}.$((${release##*.} + 1))-1" ge "$high"
    dpkg --compare-versions "${release%.*}.$((${release##*.} - 1))-99" lt "$low"
}

@test "they run the main job" {
    run_main_job /usr
}

@test "the plugins cannot be removed while slurm.conf loads them" {
    printf '%s\n' ClusterName=c SlurmctldHost=localhost NodeName=a >"$ROOT/etc/slurm/slurm.conf"
    in_root eros enable --yes a
    run ! in_root apt-get remove -qqy slurm-eros
    [[ $output == *"Run 'eros disable' first"* ]]
    in_root eros disable --yes
    changed=$(in_root dpkg --verify slurm-wlm-basic-plugins)
    [[ $changed != *plugstack.conf* ]]
}

@test "a purge leaves nothing" {
    mkdir -p "$ROOT"/var/{lib,spool}/eros/private
    in_root apt-get purge -qqy 'slurm-eros*'
    our_files | diff - /dev/null
}
