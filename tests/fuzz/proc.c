/*
 * Whatever a user calls a process, its arguments, its cgroups and a mount, the agent must read the
 * true facts beside them. The input is those texts, parted by form feeds. This file sets them out
 * as the kernel does, and the linker gives it the readers' calls, so none reaches the real /proc.
 */
#include <assert.h>
#include <limits.h>
#include <string.h>
#include <sys/param.h>

#include "agent/host/freezer.h"
#include "lib/base/cleanup.h"
#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/process/priority.h"
#include "lib/process/processes.h"
#include "lib/traffic/cgroup.h"
#include "tests/fuzz/fuzz.h"

#define PID 4242
#define FREEZER_MOUNT "/sys/fs/cgroup/freezer"
#define UNIFIED_MOUNT "/sys/fs/cgroup/unified"

enum part {
    NAME,
    OWNER, /* root if it is empty */
    ENVIRONMENT,
    ARGUMENTS,
    FREEZER_CGROUP,
    SYSTEMD_CGROUP,
    UNIFIED_CGROUP,
    MOUNT,
    PARTS
};

static struct {
    char text[1024];
    size_t size;
} parts[PARTS];

static int thawed;

static void split(const uint8_t *data, size_t size)
{
    for (int i = 0; i < PARTS; i++) {
        const uint8_t *end = memchr(data, '\f', size);
        size_t length = end ? (size_t)(end - data) : size;
        parts[i].size = MIN(length, sizeof parts[i].text - 1);
        memcpy(parts[i].text, data, parts[i].size);
        parts[i].text[parts[i].size] = '\0';
        data += length + (end != NULL);
        size -= length + (end != NULL);
    }
    parts[NAME].text[15] = '\0';
    /* The kernel refuses a cgroup with a line break in its name. */
    for (int i = FREEZER_CGROUP; i <= UNIFIED_CGROUP; i++)
        *strchrnul(parts[i].text, '\n') = '\0';
}

static void write_escaped(FILE *out, const char *text, const char *special)
{
    for (; *text; text++)
        fprintf(out, strchr(special, *text) ? "\\%03o" : "%c", *text);
}

static void write_mounts(FILE *out)
{
    fputs("35 27 0:31 / /home/", out);
    write_escaped(out, parts[MOUNT].text, " \t\n\\");
    fputs(" rw - fuse ", out);
    write_escaped(out, parts[MOUNT].text, " \t\n\\");
    fputs(" rw,user_id=1000\n"
          "42 36 0:38 / " FREEZER_MOUNT " rw shared:9 - cgroup cgroup rw,freezer\n"
          "46 36 0:42 / " UNIFIED_MOUNT " rw - cgroup2 cgroup2 rw\n",
          out);
}

static void write_process_file(FILE *out, const char *name)
{
    if (text_equal(name, "stat")) {
        fprintf(out, "%d (%s) S 1", PID, parts[NAME].text);
        for (int field = 5; field <= 52; field++)
            fprintf(out, " %d", 100 + field);
    } else if (text_equal(name, "status")) {
        fputs("Name:\t", out);
        write_escaped(out, parts[NAME].text, "\n\\");
        fprintf(out, "\nUid:\t%d\t0\t0\t0\n", parts[OWNER].size ? 1000 : 0);
    } else if (text_equal(name, "cgroup")) {
        fprintf(out, "10:freezer:/%s\n1:name=systemd:/%s\n0::/%s\n", parts[FREEZER_CGROUP].text,
                parts[SYSTEMD_CGROUP].text, parts[UNIFIED_CGROUP].text);
    } else {
        assert(text_equal(name, "environ") || text_equal(name, "cmdline"));
        enum part part = text_equal(name, "environ") ? ENVIRONMENT : ARGUMENTS;
        fwrite(parts[part].text, 1, parts[part].size, out);
    }
}

__typeof__(file_read) read_made_up __asm__("__wrap_file_read");
__typeof__(file_read) read_real __asm__("__real_file_read");
__typeof__(kernel_file_write) write_made_up __asm__("__wrap_kernel_file_write");

char *read_made_up(const char *path, size_t limit, size_t *size, struct error *error)
{
    const char *name = text_after(path, "/proc/4242/");
    bool is_mounts = text_equal(path, "/proc/self/mountinfo");
    bool is_cgroup = text_after(path, "/sys/fs/cgroup/");
    if (!name && !is_mounts && !is_cgroup)
        return read_real(path, limit, size, error); /* a seed */
    char *data;
    size_t length;
    FILE *out = open_memstream(&data, &length);
    assert(out);
    if (name)
        write_process_file(out, name);
    else if (is_mounts)
        write_mounts(out);
    else
        fputs(text_after(path, FREEZER_MOUNT) ? "FROZEN\n" : "1\n", out);
    fclose(out);
    if (size)
        *size = length;
    return data;
}

/* Root may thaw only the cgroup that the process is in. */
int write_made_up(const char *path, const char *text, struct error *error)
{
    (void)error;
    char expected[PATH_MAX];
    if (text_equal(text, "THAWED\n"))
        TEXT_PUT(expected, FREEZER_MOUNT "/%s/freezer.state", parts[FREEZER_CGROUP].text);
    else
        TEXT_PUT(expected, UNIFIED_MOUNT "/%s/cgroup.freeze", parts[UNIFIED_CGROUP].text);
    assert(text_equal(path, expected));
    thawed++;
    return 0;
}

static void check_variable(void)
{
    const char *expected = NULL;
    const char *text = parts[ENVIRONMENT].text;
    for (size_t at = 0; at < parts[ENVIRONMENT].size && !expected; at++)
        if (at == 0 || text[at - 1] == '\0')
            expected = text_after(text + at, "SLURM_JOB_ID=");
    AUTO_FREE char *value = process_variable(PID, "SLURM_JOB_ID");
    assert(!value == !expected && text_equal(value, expected));
    bool is_foreign = process_is_foreign(PID);
    assert(!is_foreign || !expected);
}

static void check_process(void)
{
    struct process process = {0};
    assert(process_read(&process, PID));
    assert(text_equal(process.name, parts[NAME].text) && process.parent == 1);
    assert(!process.is_stopped && !process.is_background && process.has_terminal);
    assert(process.major_faults == 112 + 113 && process.cpu_ticks == 114 + 115 + 116 + 117);
    assert(process.start_ticks == 122 && process.resident_pages == 124);

    const char *step = text_after(parts[ARGUMENTS].text, "slurmstepd: [");
    bool is_step = step && parts[OWNER].size == 0 && text_equal(process.name, "slurmstepd");
    assert(process_step_job(&process) == (is_step ? strtoll(step, NULL, 10) : 0));
    bool is_batch = process_step_is(&process, "batch");
    assert(!is_batch || strstr(parts[ARGUMENTS].text, ".batch"));
}

static bool is_of_step(enum part cgroup)
{
    return text_after(parts[cgroup].text, "step_") || strstr(parts[cgroup].text, "/step_");
}

static void check_cgroups(void)
{
    thawed = 0;
    freezer_thaw(PID);
    assert(thawed == is_of_step(FREEZER_CGROUP) + is_of_step(UNIFIED_CGROUP));
    assert(freezer_holds(PID) == (thawed > 0));

    char folder[PATH_MAX];
    char of_attempt[PATH_MAX];
    struct error error;
    if (cgroup_of(folder, PID, &error) < 0) {
        assert(strstr(error.text, "no cgroup2 hierarchy"));
        return;
    }
    const char *own = parts[UNIFIED_CGROUP].text;
    assert(text_equal(text_after(folder, "/sys/fs/cgroup/"), own) ||
           text_equal(text_after(folder, UNIFIED_MOUNT "/"), own));
    if (cgroup_for_attempt(of_attempt, folder, "key"))
        assert(text_after(text_after(folder, of_attempt), "/step_"));
    else
        assert(cgroup_is_ours_or(of_attempt, folder));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    split(data, size);
    check_process();
    check_variable();
    check_cgroups();
    return 0;
}
