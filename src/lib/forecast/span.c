#include "lib/forecast/span.h"

#include "lib/base/text.h"

json_object *span_to_json(const struct span *span)
{
    json_object *object = json_object_new_object();
    json_set_integer(object, "since", span->since);
    json_set_integer(object, "until", span->until);
    json_set_text(object, "state", span->state);
    json_set_integer(object, "utc_offset", span->utc_offset);
    return object;
}

struct span span_from_json(const json_object *object)
{
    return (struct span){json_integer(object, "since"), json_integer(object, "until"),
                         json_text(object, "state"), json_integer(object, "utc_offset")};
}

json_object *spans_without_owner(const json_object *spans)
{
    json_object *shown = json_object_new_array();
    json_object *last = NULL;
    JSON_FOREACH (entry, spans) {
        struct span span = span_from_json(entry);
        struct span before = span_from_json(last);
        if (text_equal(span.state, SPAN_OWNER))
            span.state = SPAN_OFF;
        bool continues = text_equal(span.state, SPAN_OFF) && text_equal(before.state, SPAN_OFF) &&
                         span.since == before.until && span.utc_offset == before.utc_offset;
        if (continues)
            json_set_integer(last, "until", span.until);
        else
            last = json_append(shown, span_to_json(&span));
    }
    return shown;
}
