#include <ctype.h>
#include <errno.h>

#include "lib/net/server.h"

int route_number(const struct request *request, int index, int64_t *number, struct error *error)
{
    const char *text = request->arguments[index];
    char *end;
    *number = strtoll(text, &end, 10);
    if (!isdigit((unsigned char)*text) || *end || *number > INT64_MAX / 2)
        return fail_code(error, EINVAL, "'%s' is not a number", text);
    return 0;
}
