#include "lib/base/json.h"

#include <string.h>

#include "lib/base/file.h"
#include "lib/base/text.h"

void release_json(json_object **object)
{
    json_object_put(*object);
}

json_object *json_child(const json_object *object, const char *key)
{
    return json_object_object_get(object, key);
}

static json_object *typed_child(const json_object *object, const char *key, json_type type)
{
    json_object *child = json_child(object, key);
    return json_object_is_type(child, type) ? child : NULL;
}

const char *json_text(const json_object *object, const char *key)
{
    json_object *child = typed_child(object, key, json_type_string);
    return child ? json_object_get_string(child) : "";
}

int64_t json_integer(const json_object *object, const char *key)
{
    return json_object_get_int64(typed_child(object, key, json_type_int));
}

int64_t json_amount(const json_object *object, const char *key)
{
    const int64_t most = INT64_C(1) << 52;
    int64_t number = json_integer(object, key);
    if (number < -most)
        return -most;
    return number > most ? most : number;
}

double json_real(const json_object *object, const char *key)
{
    json_object *child = typed_child(object, key, json_type_double);
    return child ? json_object_get_double(child) : (double)json_integer(object, key);
}

bool json_flag(const json_object *object, const char *key)
{
    return json_object_get_boolean(typed_child(object, key, json_type_boolean));
}

int json_size(const json_object *object, const char *key, int fallback, int most, int *size,
              struct error *error)
{
    int64_t value = json_child(object, key) ? json_integer(object, key) : fallback;
    if (value < 1 || value > most)
        return fail(error, "%s must be a whole number from 1 to %d", key, most);
    *size = (int)value;
    return 0;
}

size_t json_count(const json_object *array)
{
    return json_object_is_type(array, json_type_array) ? json_object_array_length(array) : 0;
}

json_object *json_at(const json_object *array, size_t index)
{
    return index < json_count(array) ? json_object_array_get_idx(array, index) : NULL;
}

static json_object *adopt(json_object *object, const char *key, json_object *value)
{
    if (json_object_is_type(object, json_type_object) && value &&
        json_object_object_add(object, key, value) == 0)
        return value;
    json_object_put(value);
    return NULL;
}

void json_set(json_object *object, const char *key, json_object *value)
{
    adopt(object, key, value);
}

void json_set_text(json_object *object, const char *key, const char *text)
{
    if (text)
        adopt(object, key, json_object_new_string(text));
}

void json_set_integer(json_object *object, const char *key, int64_t number)
{
    adopt(object, key, json_object_new_int64(number));
}

void json_set_real(json_object *object, const char *key, double number)
{
    adopt(object, key, json_object_new_double(number));
}

void json_set_flag(json_object *object, const char *key, bool flag)
{
    adopt(object, key, json_object_new_boolean(flag));
}

json_object *json_add_array(json_object *object, const char *key)
{
    return adopt(object, key, json_object_new_array());
}

json_object *json_add_object(json_object *object, const char *key)
{
    return adopt(object, key, json_object_new_object());
}

json_object *json_append(json_object *array, json_object *value)
{
    if (json_object_is_type(array, json_type_array) && value &&
        json_object_array_add(array, value) == 0)
        return value;
    json_object_put(value);
    return NULL;
}

json_object *json_copy(json_object *object)
{
    json_object *copy = NULL;
    json_object_deep_copy(object, &copy, NULL);
    return copy;
}

json_object *json_parse(const char *text, size_t size, struct error *error)
{
    json_tokener *tokener = size < INT_MAX ? json_tokener_new() : NULL;
    if (!tokener) {
        error_set(error, 0, "no memory for %zu bytes of JSON", size);
        return NULL;
    }
    json_object *object = json_tokener_parse_ex(tokener, text, (int)size);
    enum json_tokener_error cause = json_tokener_get_error(tokener);
    if (!object)
        error_set(error, 0, "invalid JSON at byte %zu: %s", json_tokener_get_parse_end(tokener),
                  cause <= json_tokener_continue ? "it ends early"
                                                 : json_tokener_error_desc(cause));
    json_tokener_free(tokener);
    return object;
}

const char *json_line(json_object *object)
{
    return json_object_to_json_string_ext(object, JSON_C_TO_STRING_NOSLASHESCAPE);
}

const char *json_pretty(json_object *object)
{
    return json_object_to_json_string_ext(
        object, JSON_C_TO_STRING_NOSLASHESCAPE | JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED);
}

json_object *json_load(const char *path, size_t limit, struct error *error)
{
    size_t size;
    AUTO_FREE char *text = file_read(path, limit, &size, error);
    if (!text)
        return NULL;
    const char *start = text_after_mark(text);
    json_object *object = json_parse(start, size - (size_t)(start - text), error);
    if (!object)
        error_prefix(error, "%s", path);
    return object;
}

int json_save(const char *path, json_object *object, mode_t mode, struct error *error)
{
    const char *text = object ? json_pretty(object) : NULL;
    if (!text)
        return fail_memory(error);
    AUTO(draft_discard) struct draft draft = {0};
    if (draft_open(&draft, path, mode, error) < 0 ||
        draft_write(&draft, text, strlen(text), error) < 0 ||
        draft_write(&draft, "\n", 1, error) < 0)
        return -1;
    return draft_commit(&draft, error);
}
