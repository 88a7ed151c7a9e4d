# shellcheck shell=bash
# Turns the container hb5u into an emulated machine with Debian's kernel. It has cgroup v2, the
# kernel's WireGuard, a real suspend, and a page cache that a pulled plug loses.

load site

VM=$HOSTS/hb5u

install_kernel() {
    cp "$VM/etc/hosts" "$HOSTS/hosts"
    mkdir -p "$VM/etc/initramfs-tools/conf.d"
    printf '%s\n' MODULES=list RESUME=none >"$VM/etc/initramfs-tools/conf.d/vm"
    printf '%s\n' virtio_pci virtio_blk ext4 crc32c_generic >"$VM/etc/initramfs-tools/modules"
    "$SOURCE/tests/matrix/debian-root" enter "$VM" \
        apt-get install -qqy --no-install-recommends linux-image-amd64 >/dev/null
    cp "$HOSTS/hosts" "$VM/etc/hosts"
}

# Call it with the cluster enabled. Only the VM can have Slurm's default proctrack.
make_vm() {
    shut_down hb5u
    pull_plug hb5u
    install_kernel
    rm "$VM"/etc/systemd/system/*{sleep,suspend}.target
    echo CgroupPlugin=cgroup/v2 >"$VM/etc/slurm/cgroup.conf"
    sed -i 's|proctrack/linuxproc|proctrack/cgroup|' "$VM/etc/slurm/slurm.conf"
    on eros ssh-keygen -qt ed25519 -N '' -f /root/key
    install -Dm600 "$HOSTS/eros/root/key.pub" "$VM/root/.ssh/authorized_keys"
    echo 'UsePAM no' >"$VM/etc/ssh/sshd_config.d/vm.conf"
    mkfs.ext4 -qd "$VM" "$VM.disk" 4G
    mkfifo "$VM.monitor.in"
    touch "$VM.monitor.out"
    on_switch ip tuntap add vm mode tap
    on_switch ip link set vm up master switch
}

# on_vm COMMAND...
on_vm() {
    on eros ssh -q -i /root/key -o StrictHostKeyChecking=accept-new -o ConnectTimeout=10 \
        203.0.113.20 "${*@Q}"
}

vm_pull_plug() {
    end_cgroup "$CGROUP/vm"
}

vm_power_on() {
    vm_pull_plug
    start_in_cgroup vm nsenter --net="$SWITCH" qemu-system-x86_64 -accel tcg -machine pc -m 1G \
        -global PIIX4_PM.disable_s3=0 -nodefaults -display none -serial stdio \
        -monitor "pipe:$VM.monitor" -drive "file=$VM.disk,format=raw,if=virtio" \
        -nic tap,ifname=vm,script=no,downscript=no,model=virtio-net-pci \
        -kernel "$VM/vmlinuz" -initrd "$VM/initrd.img" \
        -append 'root=/dev/vda rw console=ttyS0 quiet net.ifnames=0 systemd.getty_auto=no'
    wait_until 300 on_vm systemctl is-active multi-user.target
}

# tell_qemu COMMAND
tell_qemu() {
    timeout 5 tee "$VM.monitor.in" <<<"$1" >/dev/null
}

vm_is_suspended() {
    tell_qemu 'info status'
    grep -a 'VM status' "$VM.monitor.out" | tail -n 1 | grep suspended
}
