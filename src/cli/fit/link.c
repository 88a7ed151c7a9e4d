#include <string.h>

#include "cli/ask.h"
#include "cli/fit/question.h"
#include "lib/base/text.h"
#include "lib/base/units.h"

/* The makers' rates each way. The round trips are assumed. */
static const struct named_link {
    const char *name, *description;
    double bytes_per_second, round_trip_seconds;
} named_links[] = {
    {"pcie", "PCIe 5.0 x8", 31.5e9, 20e-6},
    {"nvlink", "NVLink 4", 450e9, 10e-6},
};

static const char *end_of(const json_object *link, size_t index)
{
    return json_object_get_string(json_at(json_child(link, "nodes"), index));
}

static int find_measured(struct fit_question *question, const char *nodes, struct error *error)
{
    AUTO_JSON json_object *paths = ask_erosd("/v1/paths", NULL, error);
    if (!paths)
        return -1;
    const json_object *best = NULL;
    JSON_FOREACH (link, json_child(paths, "links"))
        if ((!nodes ||
             (text_list_has(nodes, end_of(link, 0)) && text_list_has(nodes, end_of(link, 1)))) &&
            json_integer(link, "bits_per_second") > json_integer(best, "bits_per_second"))
            best = link;
    if (!best)
        return fail(error, "erosd has measured no link between %s", nodes ? nodes : "nodes");
    question->hardware.link_bytes_per_second = json_real(best, "bits_per_second") / 8;
    question->hardware.round_trip_seconds = json_real(best, "round_trip_us") / 1e6;
    TEXT_PUT(question->link, "measured between %s and %s", end_of(best, 0), end_of(best, 1));
    return 0;
}

int fit_find_link(struct fit_question *question, const char *name, struct error *error)
{
    /* Memory needs no link, so the command is of use away from a cluster too. */
    if (!name) {
        if (find_measured(question, NULL, error) < 0)
            TEXT_PUT(question->link, "%s", error->text);
        return 0;
    }
    if (text_list_length(name) == 2)
        return find_measured(question, name, error);
    for (size_t i = 0; i < COUNT_OF(named_links); i++)
        if (strcasecmp(name, named_links[i].name) == 0) {
            question->hardware.link_bytes_per_second = named_links[i].bytes_per_second;
            question->hardware.round_trip_seconds = named_links[i].round_trip_seconds;
            TEXT_PUT(question->link, "%s", named_links[i].description);
            return 0;
        }
    int64_t bits_per_second;
    if (!parse_rate(name, &bits_per_second))
        return fail(error, "--link cannot be '%s'; give pcie, nvlink, NODE,NODE or " RATE_FORM,
                    name);
    question->hardware.link_bytes_per_second = (double)bits_per_second / 8;
    TEXT_PUT(question->link, "as given");
    return 0;
}
