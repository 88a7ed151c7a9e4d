#!/usr/bin/env bats
# What bootstrap and configure make of other systems. Stand-ins answer for dpkg, apt and sudo, so
# nothing is installed.

bats_require_minimum_version 1.5.0

setup() {
    SOURCE=$BATS_TEST_DIRNAME/../..
    cd "$BATS_TEST_TMPDIR" || return
    mkdir bin
    PATH=$PWD/bin:$PATH
    stand_in apt-get "echo \"\$*\" >>'$PWD/asked'; exit 1"
    stand_in sudo 'exit 1'
}

# stand_in PROGRAM SCRIPT
stand_in() {
    printf '#!/bin/bash\n%s\n' "$2" >"bin/$1" && chmod +x "bin/$1"
}

# only_missing PATTERN: dpkg has every package but those.
only_missing() {
    stand_in dpkg-query "[[ \${*: -1} =~ ^($1)\$ ]] || printf installed"
}

@test "bootstrap names a system that is too old, before it installs anything" {
    stand_in getconf 'echo glibc 2.35'
    only_missing gcc
    run -1 "$SOURCE/bootstrap" packages
    [[ $output == *'is too old: it has glibc 2.35'*'Ubuntu 24.04'* && ! -e asked ]]
}

@test "bootstrap leaves SchedMD's packages in place, and asks for their headers" {
    debians='slurmctld|slurmd|slurmdbd|slurm-client|slurm-wlm.*|libslurm-dev|mariadb-server'
    stand_in mariadbd true
    only_missing "$debians"
    "$SOURCE/bootstrap" packages
    only_missing "$debians|slurm-smd-dev"
    run -1 "$SOURCE/bootstrap" packages
    [[ $output == *'install slurm-smd-dev'* && ! -e asked ]]
}

@test "configure names a Slurm that is too old" {
    mkdir -p old/include/slurm
    echo '#define SLURM_VERSION_NUMBER 0x150805' >old/include/slurm/slurm.h
    [[ ! -e $SOURCE/config.status ]] || skip 'the source folder is configured itself'
    run -1 "$SOURCE/configure" --quiet --with-slurm="$PWD/old"
    [[ $output == *'has Slurm 21.08.5, and slurm-eros needs 22.05 or later'* ]]
}
