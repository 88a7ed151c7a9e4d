#include "lib/traffic/sockets.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "lib/base/cleanup.h"
#include "lib/base/text.h"
#include "lib/traffic/sockets_maps.h"

/* sockets.bpf.c, compiled. */
extern const unsigned char sockets_object[];
extern const size_t sockets_object_size;

static const char *const hooks[] = {"name_socket", "meter_down", "meter_up"};

struct told {
    struct program_name name;
    struct program_bytes bytes;
};

struct sockets {
    struct bpf_object *object;
    struct bpf_link *links[COUNT_OF(hooks)];
    ino_t cgroup;
    struct socket_rules rules;
    int counts;
    int cpu_count;
    struct program_bytes *by_cpu;
    struct told told[PROGRAMS_MAX];
    int told_count;
};

static __u64 own_network(void)
{
    __u64 cookie = 0;
    socklen_t size = sizeof cookie;
    AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    getsockopt(fd, SOL_SOCKET, SO_NETNS_COOKIE, &cookie, &size);
    return cookie;
}

static int store_rules(const struct sockets *sockets)
{
    return bpf_map_update_elem(bpf_object__find_map_fd_by_name(sockets->object, "rules"),
                               &(__u32){0}, &sockets->rules, BPF_ANY);
}

static int load(struct sockets *sockets, struct error *error)
{
    LIBBPF_OPTS(bpf_object_open_opts, options, .object_name = "eros");
    libbpf_set_print(NULL); /* it would say the same for each job */
    sockets->object = bpf_object__open_mem(sockets_object, sockets_object_size, &options);
    if (!sockets->object || bpf_object__load(sockets->object) < 0)
        return fail_errno(error, "the kernel refuses the eBPF programs");
    sockets->rules.network = own_network();
    sockets->counts = bpf_object__find_map_fd_by_name(sockets->object, "counts");
    sockets->cpu_count = libbpf_num_possible_cpus();
    if (sockets->cpu_count < 1 ||
        !(sockets->by_cpu = calloc(sockets->cpu_count, sizeof *sockets->by_cpu)) ||
        bpf_map_update_elem(sockets->counts, &(struct program_name){0}, sockets->by_cpu, BPF_ANY) ||
        store_rules(sockets))
        return fail_errno(error, "cannot prepare the eBPF maps");
    return 0;
}

struct sockets *sockets_create(struct error *error)
{
    struct sockets *sockets = calloc(1, sizeof *sockets);
    if (!sockets)
        error_set(error, 0, "out of memory");
    else if (load(sockets, error) == 0)
        return sockets;
    sockets_destroy(sockets);
    return NULL;
}

static void detach(struct sockets *sockets)
{
    for (size_t i = 0; i < COUNT_OF(hooks); i++) {
        bpf_link__destroy(sockets->links[i]);
        sockets->links[i] = NULL;
    }
    sockets->cgroup = 0;
}

void sockets_destroy(struct sockets *sockets)
{
    if (!sockets)
        return;
    detach(sockets);
    bpf_object__close(sockets->object);
    free(sockets->by_cpu);
    free(sockets);
}

int sockets_attach(struct sockets *sockets, const char *cgroup, struct error *error)
{
    struct stat status;
    AUTO_CLOSE int fd = open(cgroup, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0 || fstat(fd, &status) < 0)
        return fail_errno(error, "cannot open the job's cgroup");
    if (status.st_ino == sockets->cgroup)
        return 0;
    detach(sockets);
    for (size_t i = 0; i < COUNT_OF(hooks); i++) {
        sockets->links[i] = bpf_program__attach_cgroup(
            bpf_object__find_program_by_name(sockets->object, hooks[i]), fd);
        if (!sockets->links[i])
            return fail_errno(error, "cannot attach eBPF to the job's cgroup");
    }
    sockets->cgroup = status.st_ino;
    return 0;
}

void sockets_allow(struct sockets *sockets, const double allowance[DIRECTION_COUNT])
{
    struct socket_rules before = sockets->rules;
    for (enum direction way = 0; way < DIRECTION_COUNT; way++)
        sockets->rules.bytes_per_second[way] =
            isinf(allowance[way]) ? 0 : 1 + (__u64)allowance[way];
    if (memcmp(&before, &sockets->rules, sizeof before) != 0)
        store_rules(sockets);
}

/* No entry is ever deleted from the map, so there is room for each. */
static struct program_bytes *told_of(struct sockets *sockets, const struct program_name *name)
{
    int i = 0;
    while (i < sockets->told_count && memcmp(&sockets->told[i].name, name, sizeof *name) != 0)
        i++;
    if (i == PROGRAMS_MAX)
        return NULL;
    if (i == sockets->told_count)
        sockets->told[sockets->told_count++].name = *name;
    return &sockets->told[i].bytes;
}

/* The kernel cuts a name at 15 bytes, perhaps in the middle of a character. */
static void spell_in_ascii(char text[PROGRAM_NAME_SIZE], const struct program_name *name)
{
    text_put(text, PROGRAM_NAME_SIZE, "%.*s", PROGRAM_NAME_SIZE - 1, name->text);
    for (; *text; text++)
        if (*text < ' ' || *text > '~')
            *text = '?';
}

void sockets_read(struct sockets *sockets, sockets_reader *reader, void *context)
{
    struct program_name name;
    for (const void *last = NULL; bpf_map_get_next_key(sockets->counts, last, &name) == 0;
         last = &name) {
        struct program_bytes *told = told_of(sockets, &name);
        if (!told || bpf_map_lookup_elem(sockets->counts, &name, sockets->by_cpu) != 0)
            continue;
        char program[PROGRAM_NAME_SIZE];
        spell_in_ascii(program, &name);
        for (enum direction way = 0; way < DIRECTION_COUNT; way++) {
            __u64 total = 0;
            for (int cpu = 0; cpu < sockets->cpu_count; cpu++)
                total += sockets->by_cpu[cpu].moved[way];
            if (total > told->moved[way])
                reader(context, program, way, (int64_t)(total - told->moved[way]));
            told->moved[way] = total;
        }
    }
}
