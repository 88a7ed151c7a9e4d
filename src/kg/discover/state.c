#include "kg/discover/state.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#include "lib/base/file.h"
#include "lib/base/log.h"
#include "lib/base/text.h"

enum {
    FORMAT_VERSION = 1,
    HEADER_BYTES = 2048
};

void discovery_state_free(struct discovery_state *state)
{
    findings_free(&state->answers);
    findings_free(&state->shortlist);
    findings_free(&state->drafts);
    json_object_put(state->settings);
    json_object_put(state->models);
    free(state->path);
    *state = (struct discovery_state){0};
}

static int damaged(const struct discovery_state *state, struct error *error)
{
    return fail(error, "%s is damaged; remove it to start again", state->path);
}

static bool within(int64_t value, int64_t least, int64_t end)
{
    return value >= least && value < end;
}

static int read_list(struct discovery_state *state, struct findings *list, int64_t count,
                     const struct request *request, FILE *file, struct error *error)
{
    int entities = request->timeline->entities, least = list == &state->shortlist ? ANY : 0;
    for (int64_t i = 0; i < count; i++) {
        struct finding finding;
        if (fread(&finding, sizeof finding, 1, file) != 1 || !isfinite(finding.merit) ||
            !within(finding.question, 0, (int64_t)request->count) ||
            !within(finding.pair.subject, 0, entities) ||
            !within(finding.pair.object, 0, entities) ||
            !within(finding.relation, least, request->timeline->relations) ||
            !within(finding.rung, 0, RUNG_COUNT))
            return damaged(state, error);
        if (findings_add(list, &finding, error) < 0)
            return -1;
    }
    return 0;
}

static int adopt_models(struct discovery_state *state, json_object *saved, struct error *error)
{
    for (enum rung rung = 0; rung < RUNG_COUNT; rung++) {
        const char *name = rung_names[rung];
        const char *then = json_text(saved, name), *now = json_text(state->models, name);
        if (then[0] && now[0] && !text_equal(then, now))
            return fail(error, "%s holds the answers of another %s model; remove it to start again",
                        state->path, name);
        if (then[0])
            json_set_text(state->models, name, then);
    }
    return 0;
}

static int restore(struct discovery_state *state, const struct request *request, FILE *file,
                   struct error *error)
{
    char line[HEADER_BYTES] = "";
    AUTO_JSON json_object *header =
        fgets(line, sizeof line, file) ? json_parse(line, strcspn(line, "\n"), error) : NULL;
    if (json_integer(header, "version") != FORMAT_VERSION)
        return fail(error, "%s is not a checkpoint of format version %d", state->path,
                    FORMAT_VERSION);
    if (checkpoint_match(state->path, json_child(header, "settings"), state->settings, error) < 0 ||
        adopt_models(state, json_child(header, "models"), error) < 0 ||
        read_list(state, &state->answers, json_integer(header, "answers"), request, file, error) <
            0 ||
        read_list(state, &state->shortlist, json_integer(header, "shortlist"), request, file,
                  error) < 0 ||
        read_list(state, &state->drafts, json_integer(header, "drafts"), request, file, error) < 0)
        return -1;
    state->done = json_integer(header, "done");
    state->drafted = json_integer(header, "drafted");
    state->reranked = json_integer(header, "reranked");
    state->scanned = (int)json_integer(header, "scanned");
    if (fgetc(file) != EOF || state->done > state->drafted || state->drafted > request->count ||
        state->reranked > state->drafts.count || state->scanned < 0)
        return damaged(state, error);
    if (request->questions[0].subject == ANY)
        log_line("resuming after %d subjects", state->scanned);
    else
        log_line("resuming after %zu of %zu queries", state->done, request->count);
    return 0;
}

int discovery_state_open(struct discovery_state *state, const struct checkpoint *checkpoint,
                         const struct request *request, enum rung rung, const char *model,
                         struct error *error)
{
    if (!checkpoint->folder)
        return 0;
    char text[DIGEST_TEXT_SIZE];
    EVP_MD_CTX *digest = digest_start();
    int status = model_folder_digest(model, &digest, error);
    if (digest_finish(digest, text, error) < 0 || status < 0)
        return -1;
    state->models = json_object_new_object();
    json_set_text(state->models, rung_names[rung], text);
    state->settings = json_object_new_object();
    json_set_text(state->settings, "data", request->digest);
    json_set_integer(state->settings, "top", request->top);
    if (!(state->path = text_format("%s/discover.checkpoint", checkpoint->folder)))
        return fail_memory(error);
    AUTO_FCLOSE FILE *file = fopen(state->path, "re");
    if (file)
        return restore(state, request, file, error);
    return errno == ENOENT ? 0 : fail_errno(error, "cannot read %s", state->path);
}

static int write_list(struct draft *draft, const struct findings *list, struct error *error)
{
    return list->count ? draft_write(draft, list->items, list->count * sizeof *list->items, error)
                       : 0;
}

int discovery_state_save(const struct discovery_state *state, struct checkpoint *checkpoint,
                         struct error *error)
{
    if (!state->path)
        return 0;
    char line[HEADER_BYTES];
    AUTO_JSON json_object *header = json_object_new_object();
    json_set_integer(header, "version", FORMAT_VERSION);
    json_set(header, "settings", json_object_get(state->settings));
    json_set(header, "models", json_object_get(state->models));
    json_set_integer(header, "done", (int64_t)state->done);
    json_set_integer(header, "drafted", (int64_t)state->drafted);
    json_set_integer(header, "reranked", (int64_t)state->reranked);
    json_set_integer(header, "scanned", state->scanned);
    json_set_integer(header, "answers", (int64_t)state->answers.count);
    json_set_integer(header, "shortlist", (int64_t)state->shortlist.count);
    json_set_integer(header, "drafts", (int64_t)state->drafts.count);
    TEXT_PUT(line, "%s\n", json_line(header));
    AUTO(draft_discard) struct draft draft = {0};
    if (draft_open(&draft, state->path, 0666, error) < 0 ||
        draft_write(&draft, line, strlen(line), error) < 0 ||
        write_list(&draft, &state->answers, error) < 0 ||
        write_list(&draft, &state->shortlist, error) < 0 ||
        write_list(&draft, &state->drafts, error) < 0 || draft_commit(&draft, error) < 0)
        return -1;
    return checkpoint_commit(checkpoint, error);
}
