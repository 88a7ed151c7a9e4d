#!/usr/bin/env bats
# Slurm binds a plugin's symbols lazily, so one that is missing would kill the daemon at first use.
# bats file_tags=short

bats_require_minimum_version 1.5.0

setup() {
    PATH=$PATH:/usr/sbin
    command -v slurmctld slurmd >/dev/null || skip 'Slurm is not installed'
}

plugin() {
    local file=${1}_eros.so
    echo "${EROS_BUILD:?run make check}/.libs/${file/first_eros/eros_first}"
}

# Those that every shared object asks for, weakly, are left out.
imports_of() {
    nm -Duj --without-symbol-versions "$1" | grep -vE '^(_ITM_|__gmon_start__$)' | sort -u
}

# exports_of FILE...: with those of the libraries that they load.
exports_of() {
    { printf '%s\n' "$@" && ldd "$@" | grep -oP '^\s(\S+ => )?\K/\S+'; } |
        xargs nm -Dj --defined-only --without-symbol-versions | sort -u
}

# unbound PLUGIN PROGRAM
unbound() {
    comm -23 <(imports_of "$(plugin "$1")") <(exports_of "$(plugin "$1")" "$(command -v "$2")")
}

@test "slurmctld exports all that job_submit/eros and job_submit/eros_first import" {
    for name in job_submit job_submit_first; do
        run -0 unbound $name slurmctld
        [[ -z $output ]]
    done
}

# One that a trial shared with the job would be freed twice, once a site's plugin replaced it.
@test "a copy of a job's descriptor has each of its strings" {
    read -ra flags < <(sed -n 's/^SLURM_CFLAGS = //p' "$EROS_BUILD/Makefile") || true
    text=$(cpp -P "${flags[@]}" -I "$BATS_TEST_DIRNAME/../../src" -include lib/slurm/abi.h - \
        <<<'copied: JOB_DESC_TEXTS(job)')
    declared=$(tr '\n' ' ' <<<"$text" | grep -oP '[^{]*\} *job_desc_msg_t;' | grep -oP '\bchar \*\K\w+' | sort)
    grep -x script <<<"$declared"
    diff <(echo "$declared") <(sed -n '/^copied:/,$p' <<<"$text" | grep -oP '\(job\)\.\K\w+' | sort)
}

@test "slurmctld and slurmd export all that node_features/eros imports" {
    for daemon in slurmctld slurmd; do
        run -0 unbound node_features $daemon
        [[ -z $output ]]
    done
}

@test "each program that loads SPANK plugins exports all that spank/eros imports" {
    for program in sbatch salloc srun slurmd slurmstepd; do
        command -v $program
        run -0 unbound spank $program
        [[ -z $output ]]
    done
}

@test "sbatch exports what spank/eros looks up by name, and salloc is not taken for it" {
    for name in opt sbopt slurm_option_get; do
        exports_of "$(command -v sbatch)" | grep -x $name
    done
    run -1 grep -x sbopt < <(exports_of "$(command -v salloc)")
}

@test "the comparison notices a program that lacks Slurm's symbols" {
    for name in job_submit node_features; do
        unbound $name bash | grep -x slurm_xstrdup
    done
    unbound spank bash | grep -x spank_context
}

@test "no plugin of slurmctld can open a connection, start a thread or a program, or exit" {
    [[ -z ${EROS_TEST_ASAN-} ]] || skip 'the sanitizers add imports of their own'
    for name in job_submit job_submit_first node_features; do
        imports=$(imports_of "$(plugin $name)")
        grep -x slurm_xstrdup <<<"$imports"
        run -1 grep -xE 'socket|pthread_create|fork|posix_spawn|system|_?exit|abort' <<<"$imports"
    done
}

# A task that spank/eros cannot set up ends by _exit(), in its own process and not in slurmstepd.
@test "no plugin can fail an assertion, abort or exit" {
    for name in job_submit job_submit_first node_features spank; do
        imports=$(imports_of "$(plugin $name)")
        grep -x slurm_xfree <<<"$imports"
        run -1 grep -xE '__assert(_perror)?_fail|abort|(quick_)?exit|v?errx?' <<<"$imports"
    done
    imports_of "$EROS_BUILD/erosd" | grep -x __assert_fail
}

@test "spank/eros can start no program, and exports only Slurm's entry points" {
    [[ -z ${EROS_TEST_ASAN-} ]] || skip 'the sanitizers add imports and exports of their own'
    exports=$(nm -Dj --defined-only "$(plugin spank)")
    grep -x slurm_spank_init_post_opt <<<"$exports"
    run -1 grep -vxE 'plugin_(name|type|version)|spank_plugin_version|slurm_spank_\w+' <<<"$exports"
    imports=$(imports_of "$(plugin spank)")
    grep -x spank_context <<<"$imports"
    run -1 grep -xE 'fork|posix_spawnp?|system|popen|exec[lv]\w*' <<<"$imports"
}

@test "the other plugins export only Slurm's entry points" {
    exports=$(nm -Dj --defined-only "$(plugin job_submit)" "$(plugin job_submit_first)" \
        "$(plugin node_features)" | grep '^[a-z_]')
    grep -x job_submit <<<"$exports"
    run -1 grep -vxE 'plugin_(name|type|version)|job_(submit|modify)|fini|node_features_p_\w+' \
        <<<"$exports"
}
