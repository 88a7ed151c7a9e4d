/* Prometheus cannot present a munge credential, so this command fetches the figures for it. */
#include <string.h>

#include "cli/ask.h"
#include "cli/commands.h"
#include "lib/base/file.h"
#include "lib/base/options.h"
#include "lib/base/text.h"

static const struct usage usage = {
    .about = "Prints the cluster's state and totals in Prometheus's text format.\n",
};

static void write_label(FILE *out, const char *name, const char *value)
{
    fprintf(out, "%s=\"", name);
    for (; *value; value++) {
        if (strchr("\\\"\n", *value))
            fputc('\\', out);
        fputc(*value == '\n' ? 'n' : *value, out);
    }
    fputc('"', out);
}

static void write_sample(FILE *out, const char *name, const json_object *sample)
{
    bool labelled = false;
    fputs(name, out);
    json_object_object_foreach (json_child(sample, "labels"), label, value) {
        fputc(labelled ? ',' : '{', out);
        write_label(out, label, json_object_get_string(value));
        labelled = true;
    }
    fprintf(out, "%s %lld\n", labelled ? "}" : "", (long long)json_integer(sample, "value"));
}

static void write_metrics(FILE *out, const json_object *report)
{
    fprintf(out, "# HELP eros_up Whether erosd answers.\n# TYPE eros_up gauge\neros_up %d\n",
            json_flag(report, "up"));
    JSON_FOREACH (metric, json_child(report, "metrics")) {
        const char *name = json_text(metric, "name");
        fprintf(out, "# HELP %s %s\n# TYPE %s %s\n", name, json_text(metric, "help"), name,
                json_text(metric, "type"));
        JSON_FOREACH (sample, json_child(metric, "samples"))
            write_sample(out, name, sample);
    }
}

static int deliver(json_object *report, bool as_json, const char *path, struct error *error)
{
    AUTO_FREE char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return fail_memory(error);
    if (as_json)
        fprintf(out, "%s\n", json_pretty(report));
    else
        write_metrics(out, report);
    if (fclose(out) != 0)
        return fail_memory(error);
    if (path)
        return file_replace(path, text, size, 0644, error);
    return file_write_all(STDOUT_FILENO, text, size) < 0 ? fail_errno(error, "cannot write") : 0;
}

int command_metrics(int argc, char **argv)
{
    bool as_json = false;
    const char *path = NULL;
    const struct option_spec specs[] = {
        OPTION_TEXT("output", "FILE", &path,
                    "replace it whole, for node_exporter's textfile collector"),
        OPTION_FLAG("json", &as_json, "print the report as JSON"),
        OPTIONS_END,
    };
    struct error error;
    if (options_parse(argc, argv, specs, &usage, &error) < 0)
        return complain(&error);
    struct error unanswered;
    AUTO_JSON json_object *report = ask_erosd("/v1/metrics", NULL, &unanswered);
    bool up = report != NULL;
    /* Left in place, the last file would say for good that all is well. */
    if (!up)
        report = json_object_new_object();
    json_set_flag(report, "up", up);
    if (deliver(report, as_json, path, &error) < 0)
        return complain(&error);
    return up ? EXIT_SUCCESS : complain(&unanswered);
}
