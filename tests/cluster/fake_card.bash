# shellcheck shell=bash
# Gives hb5u's agent the fake NVML in place of its placeholder card.

restart_agent() {
    sandbox stop hb5u eros-agent
    sandbox start hb5u eros-agent
    wait_until 30 node_is hb5u idle
}

# gpu_is [LINE]...: see tests/unit/fake-nvml/fake.h.
gpu_is() {
    printf '%s\n' "$@" >"$EROS_SANDBOX/hb5u/var/tmp/gpu.new"
    mv "$EROS_SANDBOX/hb5u/var/tmp/gpu"{.new,}
}

# fit_fake_card [LINE]...
# shellcheck disable=SC2120
fit_fake_card() {
    install "$EROS_BUILD/tests/unit/fake-nvml/.libs/libnvidia-ml.so.1" "$EROS_SANDBOX/hb5u/var/tmp"
    printf '%s\n' LD_LIBRARY_PATH=/var/tmp EROS_PLACEHOLDER_GPU= FAKE_NVML_FILE=/var/tmp/gpu \
        >"$EROS_SANDBOX/hb5u/environment/eros-agent"
    printf '[node hb5u]\nGpuTest = echo >>/var/tmp/tests\n' >>"$EROS_SANDBOX/etc/slurm/eros.conf"
    gpu_is "$@"
    restart_agent
}
