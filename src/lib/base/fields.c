#include "lib/base/fields.h"

#include "lib/base/text.h"

json_object *fields_to_json(const struct field *fields, const void *record)
{
    json_object *object = json_object_new_object();
    for (const struct field *field = fields; field->key; field++) {
        const void *member = (const char *)record + field->offset;
        if (field->kind == FIELD_TEXT)
            json_set_text(object, field->key, member);
        else if (field->kind == FIELD_INTEGER || field->kind == FIELD_AMOUNT)
            json_set_integer(object, field->key, *(const int64_t *)member);
        else
            json_set_flag(object, field->key, *(const bool *)member);
    }
    return object;
}

void fields_from_json(const struct field *fields, void *record, const json_object *object)
{
    for (const struct field *field = fields; field->key; field++) {
        void *member = (char *)record + field->offset;
        if (field->kind == FIELD_TEXT)
            text_put(member, field->size, "%s", json_text(object, field->key));
        else if (field->kind == FIELD_INTEGER)
            *(int64_t *)member = json_integer(object, field->key);
        else if (field->kind == FIELD_AMOUNT)
            *(int64_t *)member = json_amount(object, field->key);
        else
            *(bool *)member = json_flag(object, field->key);
    }
}
