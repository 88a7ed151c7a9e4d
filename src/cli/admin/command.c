#include <string.h>

#include "cli/admin/change.h"
#include "cli/admin/first_conf.h"
#include "cli/admin/merge.h"
#include "cli/admin/plugstack.h"
#include "cli/admin/release.h"
#include "cli/ask.h"
#include "cli/commands.h"
#include "cli/operands.h"
#include "lib/base/options.h"
#include "lib/base/text.h"
#include "lib/config/config.h"
#include "lib/config/standby.h"

#define SPANK_PLUGIN_PATH EROS_PLUGINDIR "/" SPANK_PLUGIN_FILE

static const struct usage enable_usage = {
    .operands = "NODES...",
    .most = INT_MAX,
    .about = "Adds slurm-eros to slurm.conf and plugstack.conf, and writes a first eros.conf\n"
             "for these nodes. It shows the change and asks before it writes. It restarts\n"
             "nothing.\n",
};

static const struct usage disable_usage = {
    .about = "Takes slurm-eros out of slurm.conf and plugstack.conf, resumes the nodes that\n"
             "it took out, and holds the #EROS jobs that still wait. Results and eros.conf\n"
             "stay. It shows the change and asks before it acts. It restarts nothing.\n",
};

static const char steps_after_enable[] =
    "2. On this host:\n"
    "     systemctl restart slurmctld && systemctl enable --now erosd\n"
    "3. On each node (slurmd alone if slurm-eros does not manage it):\n"
    "     systemctl restart slurmd && systemctl enable --now eros-agent\n"
    "4. On this host:\n"
    "     eros doctor\n";

static const char steps_after_disable[] =
    "2. On this host:\n"
    "     systemctl disable --now erosd && systemctl restart slurmctld\n"
    "3. On each node:\n"
    "     systemctl disable --now eros-agent && systemctl restart slurmd\n";

/* All that one run of either command would do. */
struct proposal {
    bool is_dry_run;
    bool is_agreed;
    struct conf_files slurm;
    struct plugstack spank;
    struct conf_file eros;
    char *notes;
    size_t notes_size;
    FILE *note_stream;
};

static void proposal_release(struct proposal *proposal)
{
    conf_release(&proposal->slurm);
    plugstack_release(&proposal->spank);
    free(proposal->eros.path);
    free(proposal->eros.original);
    free(proposal->eros.text);
    release_stream(&proposal->note_stream);
    free(proposal->notes);
}

static int proposal_begin(struct proposal *proposal, struct error *error)
{
    char path[PATH_MAX];
    config_path(path);
    proposal->eros.path = strdup(path);
    proposal->note_stream = open_memstream(&proposal->notes, &proposal->notes_size);
    if (!proposal->eros.path || !proposal->note_stream)
        return fail_memory(error);
    if (conf_read(&proposal->slurm, conf_default_path(), error) < 0)
        return -1;
    return plugstack_read(&proposal->spank, &proposal->slurm, error);
}

typedef int file_action_t(const struct conf_file *file, struct error *error);

/* slurm.conf holds the record of all changes, so it gains them first and loses them last. */
static int for_each_file(const struct proposal *proposal, bool undoing, file_action_t *act,
                         struct error *error)
{
    int count = proposal->slurm.file_count;
    if (act(&proposal->eros, error) < 0)
        return -1;
    for (int i = 0; i < proposal->spank.file_count; i++)
        if (act(&proposal->spank.files[i], error) < 0)
            return -1;
    for (int i = 0; i < count; i++)
        if (act(&proposal->slurm.files[undoing ? count - 1 - i : i], error) < 0)
            return -1;
    return 0;
}

static bool changes_files(const struct proposal *proposal)
{
    bool changes = change_is_made_to(&proposal->eros);
    for (int i = 0; i < proposal->slurm.file_count; i++)
        changes |= change_is_made_to(&proposal->slurm.files[i]);
    for (int i = 0; i < proposal->spank.file_count; i++)
        changes |= change_is_made_to(&proposal->spank.files[i]);
    return changes;
}

static void show_notes(struct proposal *proposal)
{
    if (fflush(proposal->note_stream) == 0)
        change_show_notes(proposal->notes);
}

/* The files are checked before the question, to spare it, and after, since it may take long. */
static int agree(const struct proposal *proposal, struct error *error)
{
    fflush(stdout);
    if (for_each_file(proposal, false, change_check, error) < 0)
        return -1;
    if (!proposal->is_agreed && consent_obtain(error) < 0)
        return -1;
    return for_each_file(proposal, false, change_check, error);
}

static int name_file(const struct conf_file *file, struct error *error)
{
    (void)error;
    if (change_is_made_to(file))
        printf("     %s%s\n", file->path, file->text ? "" : " (is gone: remove it there too)");
    return 0;
}

static void show_steps(const struct proposal *proposal, const char *steps)
{
    puts("Done. Next:\n1. Copy to every other host that has slurm.conf:");
    for_each_file(proposal, false, name_file, NULL);
    fputs(steps, stdout);
}

/* With its plugins missing, slurmctld would not start again. */
static int check_plugins(struct error *error)
{
    static const char *const plugins[] = {
        EROS_PLUGINDIR "/job_submit_eros.so", EROS_PLUGINDIR "/job_submit_eros_first.so",
        EROS_PLUGINDIR "/node_features_eros.so", SPANK_PLUGIN_PATH};
    for (size_t i = 0; i < COUNT_OF(plugins); i++)
        if (access(plugins[i], R_OK) < 0)
            return fail_errno(error, "slurm-eros is not fully installed: %s", plugins[i]);
    return 0;
}

static int end_standing_by(struct error *error)
{
    AUTO(config_release) struct config config = {0};
    return config_load(&config, error) < 0 ? -1 : standby_end(config.state_dir, error);
}

struct wishes {
    char nodes[NODE_LIST_SIZE];
    const char *controller;
    enum power_save power_save;
};

static int enable(struct proposal *proposal, const struct wishes *wishes, struct error *error)
{
    if (proposal_begin(proposal, error) < 0 || check_plugins(error) < 0 ||
        first_conf_draft(&proposal->eros, &proposal->slurm, wishes->nodes, wishes->controller,
                         proposal->note_stream, error) < 0 ||
        conf_merge(&proposal->slurm, EROS_EXAMPLESDIR, wishes->power_save, proposal->note_stream,
                   error) < 0 ||
        plugstack_add(&proposal->spank, SPANK_PLUGIN_PATH, error) < 0 ||
        for_each_file(proposal, false, change_show, error) < 0)
        return -1;
    show_notes(proposal);
    bool changes = changes_files(proposal);
    if (!changes)
        puts("slurm-eros is enabled already.");
    if (proposal->is_dry_run)
        return 0;
    if (changes &&
        (agree(proposal, error) < 0 || for_each_file(proposal, false, change_write, error) < 0))
        return -1;
    if (end_standing_by(error) < 0)
        return -1;
    if (changes)
        show_steps(proposal, steps_after_enable);
    return 0;
}

int command_enable(int argc, char **argv)
{
    AUTO(proposal_release) struct proposal proposal = {0};
    struct wishes wishes = {0};
    bool adds = false;
    bool replaces = false;
    const struct option_spec specs[] = {
        OPTION_TEXT("controller", "ADDRESS", &wishes.controller,
                    "where nodes reach this host (default: SlurmctldHost)"),
        OPTION_FLAG("power-save", &adds, "also route Slurm's power saving through erosd"),
        OPTION_FLAG("replace-power-save", &replaces,
                    "the same, in place of the programs in slurm.conf"),
        OPTION_FLAG("dry-run", &proposal.is_dry_run, "only show the change"),
        OPTION_SHORT_FLAG("yes", 'y', &proposal.is_agreed, "do not ask"),
        OPTIONS_END,
    };
    struct error error;
    int first = options_parse(argc, argv, specs, &enable_usage, &error);
    if (first < 0 ||
        operands_join(wishes.nodes, sizeof wishes.nodes, argv + first, ",", &error) < 0)
        return complain(&error);
    if (replaces)
        wishes.power_save = POWER_SAVE_REPLACE;
    else if (adds)
        wishes.power_save = POWER_SAVE_ADD;
    return enable(&proposal, &wishes, &error) < 0 ? complain(&error) : EXIT_SUCCESS;
}

/* A broken eros.conf must not stand in the way. Its StateDir is then as far as it was read. */
static int release(struct error *error)
{
    AUTO(config_release) struct config config = {0};
    config_load(&config, error);
    return release_all(config.state_dir, error);
}

static int disable(struct proposal *proposal, struct error *error)
{
    if (proposal_begin(proposal, error) < 0)
        return -1;
    plugstack_remove(&proposal->spank);
    if (conf_unmerge(&proposal->slurm, proposal->note_stream, error) < 0 ||
        for_each_file(proposal, false, change_show, error) < 0)
        return -1;
    bool answers = slurmctld_answers();
    int held = answers ? release_describe(proposal->note_stream, error) : 0;
    if (held < 0)
        return -1;
    if (!answers)
        fputs("slurmctld does not answer, so no node is resumed and no job is held. Run 'eros "
              "disable' again once it does.\n",
              proposal->note_stream);
    show_notes(proposal);
    bool changes = changes_files(proposal);
    if (!changes && held == 0) {
        puts("slurm-eros is not enabled.");
        return 0;
    }
    if (proposal->is_dry_run)
        return 0;
    if (agree(proposal, error) < 0 || (answers && release(error) < 0) ||
        for_each_file(proposal, true, change_write, error) < 0)
        return -1;
    if (changes)
        show_steps(proposal, steps_after_disable);
    else
        puts("Done.");
    return 0;
}

int command_disable(int argc, char **argv)
{
    AUTO(proposal_release) struct proposal proposal = {0};
    const struct option_spec specs[] = {
        OPTION_FLAG("dry-run", &proposal.is_dry_run, "only show the change"),
        OPTION_SHORT_FLAG("yes", 'y', &proposal.is_agreed, "do not ask"),
        OPTIONS_END,
    };
    struct error error;
    if (options_parse(argc, argv, specs, &disable_usage, &error) < 0)
        return complain(&error);
    return disable(&proposal, &error) < 0 ? complain(&error) : EXIT_SUCCESS;
}
