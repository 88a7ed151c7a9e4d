#include "cli/operands.h"

#include <string.h>

#include "lib/base/options.h"
#include "lib/base/text.h"
#include "lib/job/job_id.h"

int operand_job(char id[JOB_OPERAND_SIZE], const char *operand, struct error *error)
{
    const char *tasks = strstr(operand, "_[");
    size_t length = tasks ? (size_t)(tasks - operand) : strcspn(operand, ";");
    if (!text_put(id, JOB_OPERAND_SIZE, "%.*s", (int)length, operand) || !job_id_is_valid(id))
        return fail_usage(error, "'%s' is not " JOB_ID_FORM, operand);
    return 0;
}

int operands_join(char *joined, size_t size, char *const *operands, const char *separator,
                  struct error *error)
{
    *joined = '\0';
    for (; *operands; operands++)
        if (!text_append(joined, size, "%s%s", *joined ? separator : "", *operands))
            return fail_usage(error, "the arguments may have %zu bytes together", size - 1);
    return 0;
}
