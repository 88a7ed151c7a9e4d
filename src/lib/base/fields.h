/* Stores a plain struct as JSON by a table of its members. A member's name is its key. */
#ifndef EROS_BASE_FIELDS_H
#define EROS_BASE_FIELDS_H

#include <stddef.h>

#include "lib/base/json.h"

enum field_kind {
    FIELD_TEXT,
    FIELD_INTEGER,
    FIELD_AMOUNT,
    FIELD_FLAG,
};

struct field {
    const char *key; /* NULL ends a table */
    enum field_kind kind;
    size_t offset;
    size_t size;
};

#define FIELD_KIND(value)                                                                          \
    _Generic((value), char * : FIELD_TEXT, int64_t : FIELD_INTEGER, bool : FIELD_FLAG)
#define FIELD(type, member)                                                                        \
    {                                                                                              \
        (#member), FIELD_KIND(((type *)NULL)->member), offsetof(type, member),                     \
            sizeof(((type *)NULL)->member)                                                         \
    }
/* An int64_t that is computed with, and so is read by json_amount(). */
#define AMOUNT(type, member)                                                                       \
    {                                                                                              \
        (#member), FIELD_AMOUNT, offsetof(type, member), sizeof(int64_t)                           \
    }

json_object *fields_to_json(const struct field *fields, const void *record);
void fields_from_json(const struct field *fields, void *record, const json_object *object);

#endif
