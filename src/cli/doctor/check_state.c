/* What erosd has found damaged in StateDir. It has gone on without, so each is a warning. */
#include "cli/doctor/checks.h"
#include "lib/base/text.h"

static const struct damage {
    const char *kind;
    const char *problem;
    const char *remedy; /* what erosd has done */
} damages[] = {
    {"state.db", "state.db was damaged or missing",
     "erosd started a new one, and takes up the jobs that Slurm and the nodes still have. Its "
     "record of earlier attempts is lost."},
    {"traffic.db", "traffic.db was damaged",
     "erosd started a new one. The earlier counts of traffic are lost."},
    {"blobs", "Stored files of jobs were damaged",
     "erosd gets each again from a node or from the user's folder, if one still has it."},
    {"other", "Files that erosd does not know have been set aside", "erosd leaves them alone."},
};

static void report(struct exam *exam, const json_object *host, const struct damage *damage)
{
    const json_object *facts = host_fact(host, "damage");
    const json_object *files = json_child(facts, damage->kind);
    if (!files)
        return;
    char names[512] = "";
    JSON_FOREACH (name, json_child(files, "names"))
        TEXT_APPEND(names, "%s%s", *names ? ", " : "", json_object_get_string(name));
    int64_t more = json_integer(files, "count") - (int64_t)json_count(json_child(files, "names"));
    if (more > 0)
        TEXT_APPEND(names, " and %lld more", (long long)more);
    exam_warn(exam, host_name(host), "%s (%s). %s", damage->problem, names, damage->remedy);
    exam_advise(exam, "Check the disk. Then empty %s, which clears this warning.",
                json_text(facts, "folder"));
}

void check_state_of(struct exam *exam, const json_object *host)
{
    if (!host_is(host, ROLE_CONTROLLER) || !host_fact(host, "damage"))
        return;
    exam->examined++;
    for (size_t i = 0; i < COUNT_OF(damages); i++)
        report(exam, host, &damages[i]);
}
