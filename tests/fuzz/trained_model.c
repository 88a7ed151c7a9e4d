#include "tests/fuzz/trained_model.h"

#include <assert.h>
#include <math.h>
#include <string.h>

#include "kg/command.h"
#include "kg/compute.h"
#include "kg/discover/discovery.h"
#include "kg/memory.h"
#include "lib/base/file.h"
#include "lib/base/text.h"
#include "tests/fuzz/fuzz.h"

static char trained[PATH_MAX];
static struct device *device;

/* Four entities and two relations, with the chances fitted. */
static void train(void)
{
    static const char triples[] = "a r b 1\nb r c 1\nc s d 2\nd s a 2\na r c 3\nb s d 3\n"
                                  "c r a 4\nd r b 4\na s d 5\nb r a 6\n";
    struct error error;
    char *data = (char *)fuzz_write("triples.txt", triples, sizeof triples - 1);
    TEXT_PUT(trained, "%s/trained", fuzz_folder());
    char *training[] = {"train",    "--data",     data,           "--out",       trained,
                        "--rank=2", "--epochs=1", "--device=cpu", "--threads=1", NULL};
    char *fitting[] = {"discover",     "--model",     trained, "--store",
                       "--device=cpu", "--threads=1", NULL};
    if (command_complex_train(COUNT_OF(training) - 1, training, &error) < 0 ||
        command_discover(COUNT_OF(fitting) - 1, fitting, &error) < 0 ||
        !(device = compute_open(&(struct compute_options){"cpu", 1}, &error)))
        abort();
}

static int discover(struct discovery *discovery, const struct request_options *options,
                    struct error *error)
{
    struct request *request = &discovery->request;
    if (source_open(&discovery->source, trained, (struct dataset_options){0}, device, error) < 0 ||
        request_read(request, options, &discovery->source.graph, error) < 0)
        return -1;
    TEXT_PUT(request->digest, "data"); /* which a checkpoint has to name */
    if (discovery_state_open(&discovery->state, &discovery->checkpoint, request, RUNG_COMPLEX,
                             trained, error) < 0)
        return -1;
    /* Fitting would take most of the time, and reads no file. */
    return discovery->source.is_fitted ? discovery_run(discovery, error) : 0;
}

static void check_discovery(const struct request_options *options)
{
    struct error error = {0};
    AUTO(discovery_free)
    struct discovery discovery = {.checkpoint = {trained, .due = INFINITY}, .threads = 1};
    if (discover(&discovery, options, &error) < 0)
        assert(*error.text);
    else
        for (size_t i = 0; i < discovery.state.answers.count; i++)
            assert(!isnan(discovery.state.answers.items[i].merit));
}

/* The next part of the text, or NULL if that is empty. */
static const char *take_value(char **rest)
{
    const char *value = strsep(rest, "\f");
    return value && *value ? value : NULL;
}

static const char *take_file(char path[PATH_MAX], const char *name, char **rest)
{
    const char *content = take_value(rest);
    if (!content)
        return NULL;
    text_put(path, PATH_MAX, "%s", fuzz_write(name, content, strlen(content)));
    return path;
}

/* The options' values and files, in this order and with form feeds between. */
static void discover_as_asked(const char *text)
{
    AUTO_FREE char *copy = text_format("%s", text);
    char *rest = copy;
    char paths[5][PATH_MAX];
    struct request_options options = {.top = 3, .unlinked = strlen(text) % 2};
    options.entity = take_value(&rest);
    options.relations = take_value(&rest);
    options.domains = take_value(&rest);
    options.subject_domains = take_value(&rest);
    options.columns = take_value(&rest);
    options.edges = take_file(paths[0], "edges", &rest);
    options.names.entities.path = take_file(paths[1], "texts", &rest);
    options.entities = take_file(paths[2], "subjects", &rest);
    options.pairs = take_file(paths[3], "pairs", &rest);
    options.triples = take_file(paths[4], "asked", &rest);
    if (request_check(&options, &(struct error){0}) == 0)
        check_discovery(&options);
}

static void discover_with(const char *name, const void *data, size_t size)
{
    struct error error = {0};
    char path[PATH_MAX];
    char aside[PATH_MAX];
    TEXT_PUT(path, "%s/%s", trained, name);
    TEXT_PUT(aside, "%s/aside", trained);
    bool has_own = rename(path, aside) == 0;
    assert(file_replace(path, data, size, 0600, &error) == 0);
    check_discovery(&(struct request_options){.top = 3});
    assert((has_own ? rename(aside, path) : unlink(path)) == 0);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static json_object *overlaid(json_object *base, json_object *changes)
{
    if (!changes || json_object_get_type(base) != json_object_get_type(changes))
        return json_object_get(changes);
    if (json_object_is_type(base, json_type_object)) {
        json_object_object_foreach (changes, key, value)
            json_object_object_add(base, key, overlaid(json_child(base, key), value));
    } else if (json_object_is_type(base, json_type_array)) {
        for (size_t i = 0; i < json_count(changes); i++)
            json_object_array_put_idx(base, i, overlaid(json_at(base, i), json_at(changes, i)));
    } else {
        return json_object_get(changes);
    }
    return json_object_get(base);
}

/* A forecaster has thousands of numbers, so the input gives only what differs from a good one. */
static void discover_with_changes(const char *text)
{
    struct error error;
    AUTO_JSON json_object *changes = json_parse(text, strlen(text), &error);
    if (!changes)
        return;
    AUTO_FREE char *path = text_format("%s/discover.json", trained);
    AUTO_JSON json_object *good = json_load(path, 1 << 20, &error);
    AUTO_JSON json_object *changed = overlaid(good, changes);
    const char *line = json_line(changed);
    discover_with("discover.json", line, strlen(line));
}

/* The header's size is left out of the input, where the header ends with its line. */
static void discover_with_tensors(const char *name, const char *data, size_t size)
{
    uint64_t header_bytes = strcspn(data, "\n") + 1;
    AUTO_FREE char *framed = NEW(char, sizeof header_bytes + size, &(struct error){0});
    assert(framed);
    memcpy(mempcpy(framed, &header_bytes, sizeof header_bytes), data, size);
    discover_with(name, framed, sizeof header_bytes + size);
}

void trained_model_try(const char *name, const char *content, size_t size)
{
    if (!device)
        train();
    if (text_equal(name, "request"))
        discover_as_asked(content);
    else if (text_equal(name, "discover.json"))
        discover_with_changes(content);
    else if (text_list_has("graph.safetensors,prior.safetensors", name))
        discover_with_tensors(name, content, size);
    else if (text_list_has("discover.checkpoint,entities.txt,relations.txt", name))
        discover_with(name, content, size);
}
