#!/usr/bin/env bats
# shellcheck disable=SC2154 # counter.bash sets $job
# Real power events on an emulated desktop, which is the job's only node. Run by make check-vm.

load vm

setup_file() {
    start_site openssh-client openssh-server udev
    install_and_enable
    shut_down cmg-cv16
    make_vm
    vm_power_on
    wait_until 300 node_shows hb5u '^idle\|.*power_on'
}

show_nodes() {
    on_vm journalctl -bn 60 --no-pager || tail "$HOSTS/vm.log"
}

ask_to_finish() {
    on_vm touch "/var/tmp/finish-$job"
}

@test "a job's processes are tracked by cgroup v2, in a scope that is idle" {
    write_counter
    sed -i '/^count=.(cat/i cat /proc/self/cgroup' counter.sbatch
    start_counter
    log_has "^0::/system.slice/.*slurmstepd.scope/job_$job/"
    prints 1 on_vm sh -c 'cat /sys/fs/cgroup/system.slice/*slurmstepd.scope/cpu.idle'
    finishes_as single 1
}

@test "a suspend lets the job save, and it goes on after the resume" {
    write_counter
    sed -i 's/{ save;/{ count=123456; save;/' counter.sbatch
    start_counter
    on_vm systemctl suspend || true
    wait_until 60 vm_is_suspended
    wait_until 30 status_has '^hb5u +asleep'
    tell_qemu system_wakeup
    wait_until 180 log_has '^attempt 2: single from 123456 '
    finishes_as single 2
}

@test "the power button keeps the last checkpoint of a job that needs 15 s to save" {
    write_counter
    sed -i 's/{ save;/{ sleep 15; count=123456; save;/' counter.sbatch
    start_counter
    tell_qemu system_powerdown
    wait_until 180 is_off vm
    status_has '^hb5u +off'
    vm_power_on
    wait_until 180 log_has '^attempt 2: single from 123456 '
    finishes_as single 2
}

@test "a pulled plug keeps a commit that has only just returned, and that no other disk has" {
    write_counter
    sed -i '/^    sleep 0.2 &/i\
        ! rm /var/tmp/save 2>/dev/null || { count=123456 && save && echo >/dev/ttyS0 has committed; }' \
        counter.sbatch
    on_vm chmod 666 /dev/ttyS0
    start_counter
    as_root systemctl stop erosd
    on_vm install -o user1 /dev/null /var/tmp/save
    wait_until 60 grep -a 'has committed' "$HOSTS/vm.log"
    vm_pull_plug
    as_root systemctl start erosd
    vm_power_on
    wait_until 180 log_has '^attempt 2: single from 123456 '
    finishes_as single 2
}

@test "scancel runs the script's trap once, and its checkpoint can be fetched" {
    write_counter
    sed -i 's/{ save; exit 0;/{ echo trapped; sleep 3; count=123456; save; exit 0;/' counter.sbatch
    start_counter
    as_user user1 scancel "$job"
    wait_until 120 log_has '^saved 123456'
    wait_until 60 job_is "$job" CANCELLED
    as_user user1 eros fetch "$job" kept
    prints 123456 cat kept/count
    prints trapped log_has trapped
}
