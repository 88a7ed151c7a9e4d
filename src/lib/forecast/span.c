#include "lib/forecast/span.h"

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
