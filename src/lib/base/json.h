/* Short forms over json-c. A getter gives "", 0 or NULL for a missing or mistyped field. */
#ifndef EROS_BASE_JSON_H
#define EROS_BASE_JSON_H

#include <json-c/json.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "lib/base/cleanup.h"
#include "lib/base/error.h"

#define AUTO_JSON AUTO(release_json)

/* Visits the elements of an array that holds no nulls. Anything else counts as empty. */
#define JSON_FOREACH(element, array)                                                               \
    for (size_t element##_index = 0, element##_once = 1; element##_once; element##_once = 0)       \
        for (json_object * (element); ((element) = json_at(array, element##_index));               \
             element##_index++)

void release_json(json_object **object);

const char *json_text(const json_object *object, const char *key);
int64_t json_integer(const json_object *object, const char *key);
/* A size, a count or a time, cut to 52 bits, so that sums of a thousand cannot overflow. */
int64_t json_amount(const json_object *object, const char *key);
double json_real(const json_object *object, const char *key);
bool json_flag(const json_object *object, const char *key);
json_object *json_child(const json_object *object, const char *key);
/* A whole number from 1 to `most`. A `fallback` of 0 makes the field required. */
int json_size(const json_object *object, const char *key, int fallback, int most, int *size,
              struct error *error);
size_t json_count(const json_object *array);
json_object *json_at(const json_object *array, size_t index);

/* Setters take over `value`. They ignore a missing or mistyped container, and a NULL text. */
void json_set(json_object *object, const char *key, json_object *value);
void json_set_text(json_object *object, const char *key, const char *text);
void json_set_integer(json_object *object, const char *key, int64_t number);
void json_set_real(json_object *object, const char *key, double number);
void json_set_flag(json_object *object, const char *key, bool flag);
/* These return the new child, which its parent owns. */
json_object *json_add_array(json_object *object, const char *key);
json_object *json_add_object(json_object *object, const char *key);
json_object *json_append(json_object *array, json_object *value);

/* For an object that threads share: json-c writes to one as it prints it. */
json_object *json_copy(json_object *object);

json_object *json_parse(const char *text, size_t size, struct error *error);
/* One line, or indented for people. The text lives as long as the object. */
const char *json_line(json_object *object);
const char *json_pretty(json_object *object);

json_object *json_load(const char *path, size_t limit, struct error *error);
int json_save(const char *path, json_object *object, mode_t mode, struct error *error);

#endif
