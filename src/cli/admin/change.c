#include "cli/admin/change.h"

#include <errno.h>
#include <libgen.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "lib/base/cleanup.h"
#include "lib/base/file.h"
#include "lib/base/text.h"

#define NOTE_COLUMNS 77

int consent_obtain(struct error *error)
{
    fflush(stdout);
    if (!isatty(STDIN_FILENO))
        return fail(error, "nothing was changed: there is no terminal to ask on, so give --yes");
    char answer[16] = "";
    fputs("Go ahead? [y/N] ", stderr);
    return fgets(answer, sizeof answer, stdin) && rpmatch(answer) == 1
               ? 0
               : fail(error, "nothing was changed");
}

bool change_is_made_to(const struct conf_file *file)
{
    return !text_equal(file->original, file->text);
}

int change_show(const struct conf_file *file, struct error *error)
{
    if (!change_is_made_to(file))
        return 0;
    AUTO_CLOSE int text = memfd_create("text", MFD_CLOEXEC);
    if (text < 0 || (file->text && file_write_all(text, file->text, strlen(file->text)) < 0) ||
        lseek(text, 0, SEEK_SET) < 0)
        return fail_errno(error, "cannot compare %s", file->path);
    const char *before = file->original ? file->path : "/dev/null";
    const char *after = file->text ? file->path : "/dev/null";
    const char *arguments[] = {"diff", "-U1", "--label", before, "--label",
                               after,  "--",  before,    "-",    NULL};
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, text, STDIN_FILENO);
    fflush(stdout);
    pid_t child;
    int cause = posix_spawnp(&child, "diff", &files, NULL, (char **)arguments, environ);
    posix_spawn_file_actions_destroy(&files);
    if (cause != 0)
        return fail(error, "cannot run diff: %s", strerror(cause));
    int status;
    if (waitpid(child, &status, 0) < 0 || status != W_EXITCODE(1, 0))
        return fail(error, "diff could not show the change to %s", file->path);
    putchar('\n');
    return 0;
}

void change_show_notes(const char *notes)
{
    size_t column = 0;
    for (const char *word = notes; *word;) {
        size_t length = strcspn(word, " \n");
        bool wraps = column > 0 && column + 1 + length > NOTE_COLUMNS;
        if (column == 0)
            fputs("* ", stdout);
        else
            fputs(wraps ? "\n  " : " ", stdout);
        printf("%.*s", (int)length, word);
        column = (wraps ? 0 : column) + 1 + length;
        word += length;
        if (*word == '\n') {
            putchar('\n');
            column = 0;
        }
        word += *word != '\0';
    }
    if (*notes)
        putchar('\n');
}

static void follow_links(char target[PATH_MAX], const char *path)
{
    if (!realpath(path, target))
        text_put(target, PATH_MAX, "%s", path);
}

int change_check(const struct conf_file *file, struct error *error)
{
    if (!change_is_made_to(file))
        return 0;
    char target[PATH_MAX];
    follow_links(target, file->path);
    if (access(dirname(target), W_OK) < 0)
        return errno == EACCES ? fail(error, "cannot write %s: run this as root", file->path)
                               : fail_errno(error, "cannot write %s", file->path);
    AUTO_FREE char *now = file_read(file->path, SSIZE_MAX, NULL, error);
    return text_equal(now, file->original)
               ? 0
               : fail(error, "%s was edited meanwhile; run this again", file->path);
}

int change_write(const struct conf_file *file, struct error *error)
{
    if (!change_is_made_to(file))
        return 0;
    char target[PATH_MAX];
    follow_links(target, file->path);
    if (!file->text)
        return unlink(target) < 0 ? fail_errno(error, "cannot remove %s", target) : 0;
    /* slurmctld and every user read these files, whatever the admin's umask. */
    struct stat status = {.st_mode = 0644, .st_uid = geteuid(), .st_gid = getegid()};
    if (file->original && stat(target, &status) < 0)
        return fail_errno(error, "cannot write %s", target);
    AUTO(draft_discard) struct draft draft = {0};
    if (draft_open(&draft, target, 0600, error) < 0 ||
        draft_write(&draft, file->text, strlen(file->text), error) < 0)
        return -1;
    if (fchown(draft.fd, status.st_uid, status.st_gid) < 0 ||
        fchmod(draft.fd, status.st_mode & ALLPERMS) < 0)
        return fail_errno(error, "cannot keep the owner and mode of %s", target);
    return draft_commit(&draft, error);
}
