#include "lib/job/envelope.h"

#include <string.h>

#include "lib/base/text.h"

#define RECORD_VERSION 2 /* 1 lacks keys, for which job_paths.h has defaults */
#define RECORD_PREFIX "\n#eros-record "

char *envelope_wrap(const char *launcher, json_object *record, const char *script)
{
    json_set_integer(record, "version", RECORD_VERSION);
    const char *line = record ? json_line(record) : NULL;
    return line ? text_format("#!%s" RECORD_PREFIX "%s\n%s", launcher, line, script) : NULL;
}

static const char *record_line(const char *stored)
{
    const char *line = text_after(strchr(stored, '\n'), RECORD_PREFIX);
    return line && strchr(line, '\n') ? line : NULL;
}

const char *envelope_script(const char *stored)
{
    const char *line = record_line(stored);
    return line ? strchr(line, '\n') + 1 : stored;
}

json_object *envelope_record(const char *stored, struct error *error)
{
    const char *line = record_line(stored);
    if (!line) {
        error_set(error, 0, "the script was not rewritten by job_submit/eros");
        return NULL;
    }
    AUTO_JSON json_object *record = json_parse(line, strcspn(line, "\n"), error);
    int64_t version = json_integer(record, "version");
    if (record && (version < 1 || version > RECORD_VERSION)) {
        error_set(error, 0, "the job's record has version %d; this release reads up to version %d",
                  (int)version, RECORD_VERSION);
        return NULL;
    }
    return json_object_get(record);
}
