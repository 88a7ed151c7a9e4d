#include "lib/traffic/records.h"

#include "lib/base/text.h"

static const char *const byte_keys[] = {[DOWN] = "down", [UP] = "up"};
static const char *const header_keys[] = {[DOWN] = "headers_down", [UP] = "headers_up"};

/* NULL once the table is full, which the setters ignore. */
static json_object *row_of(json_object **table, time_t when, const char *name)
{
    char id[128];
    int64_t minute = when - when % 60;
    TEXT_PUT(id, "%lld %s", (long long)minute, name);
    if (!*table && !(*table = json_object_new_object()))
        return NULL;
    json_object *row = json_child(*table, id);
    if (row || json_object_object_length(*table) >= RECORDS_ROWS_MAX)
        return row;
    row = json_add_object(*table, id);
    json_set_integer(row, "minute", minute);
    return row;
}

static void increase(json_object *row, const char *key, int64_t bytes)
{
    json_set_integer(row, key, json_integer(row, key) + bytes);
}

void records_add_move(struct records *records, time_t when, const struct mover *mover,
                      enum direction direction, int64_t bytes)
{
    char name[100];
    TEXT_PUT(name, "%s %s %s", mover->key, mover->source, mover->program);
    json_object *row = row_of(&records->moves, when, name);
    json_set_text(row, "key", mover->key);
    json_set_integer(row, "job_id", mover->job_id);
    json_set_integer(row, "uid", mover->uid);
    json_set_text(row, "source", mover->source);
    json_set_text(row, "program", mover->program);
    for (enum direction way = 0; way < DIRECTION_COUNT; way++)
        increase(row, byte_keys[way], way == direction ? bytes : 0);
    records->job_bytes += bytes;
}

void records_add_wire(struct records *records, time_t when, const struct wire_bytes *bytes,
                      const char *gap)
{
    json_object *row = row_of(&records->wire, when, "");
    for (enum direction way = 0; way < DIRECTION_COUNT; way++) {
        increase(row, byte_keys[way], bytes->total[way]);
        increase(row, header_keys[way], bytes->headers[way]);
    }
    if (!*json_text(row, "gap"))
        json_set_text(row, "gap", gap);
}

static void add_rows(json_object *rows, json_object *table)
{
    if (!table)
        return;
    json_object_object_foreach (table, id, row) {
        (void)id;
        json_append(rows, json_copy(row));
    }
}

json_object *records_peek(struct records *records)
{
    if (!*records->series)
        token_create(records->series);
    json_object *batch = json_object_new_object();
    json_set_integer(batch, "version", RECORDS_VERSION);
    json_set_text(batch, "series", records->series);
    json_set_integer(batch, "number", records->number + 1);
    add_rows(json_add_array(batch, "moves"), records->moves);
    add_rows(json_add_array(batch, "wire"), records->wire);
    return batch;
}

json_object *records_take(struct records *records)
{
    json_object *batch = records_peek(records);
    json_object_put(records->moves);
    json_object_put(records->wire);
    records->moves = records->wire = NULL;
    records->job_bytes = 0;
    records->number++;
    return batch;
}
