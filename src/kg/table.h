/*
 * The one reader of users' tables. It finds the header, if there is one, has the layout place the
 * wanted columns, and skips comments and any title above the header.
 */
#ifndef EROS_KG_TABLE_H
#define EROS_KG_TABLE_H

#include "kg/layout.h"
#include "lib/base/cleanup.h"

struct table_file {
    const char *path;
    const char *columns; /* the value of the option that names them, or NULL */
};

struct table;

#define AUTO_TABLE AUTO(release_table)
void release_table(struct table **table);

/* `option`, such as "--columns", is for messages. All arguments must outlive the table. */
struct table *table_open(struct table_file file, const char *option, const struct column *columns,
                         int count, struct error *error);

/* 1 with a value for each column ("" if absent), good until the next call; 0 at the end; or -1. */
int table_next(struct table *table, const char **values, struct error *error);

/* The number, from 1, of the column that has a role; 0 if none has. */
int table_column(const struct table *table, int role);
/* Whether neither a header nor the option has named the columns. */
bool table_is_by_position(const struct table *table);
/* Whether, like OpenKE's, the file is called *2id.* or begins with a lone number. */
bool table_is_like_openke(const struct table *table);
/* A list of the columns that are not read, which may be empty. */
const char *table_unused(const struct table *table);

/* Puts the file and line of the last row before an error that is set. Returns -1. */
int table_blame(const struct table *table, struct error *error);
/* The same, and adds the row's columns and the option that names them. */
int table_refuse(const struct table *table, struct error *error);

#endif
