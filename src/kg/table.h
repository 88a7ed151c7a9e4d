/*
 * The one reader of users' tables. It finds the wanted columns by the header, if there is one, and
 * skips comments and any title above the header.
 */
#ifndef EROS_KG_TABLE_H
#define EROS_KG_TABLE_H

#include "lib/base/cleanup.h"
#include "lib/base/error.h"

/* Without a header, a file's columns are taken in the order of these. Required ones come first. */
struct column {
    const char *names; /* comma-separated, in lower case without spaces, '-' or '_' */
    enum {
        COLUMN_REQUIRED,
        COLUMN_TEXT, /* required of the file, but not of each row */
        COLUMN_OPTIONAL,
        COLUMN_BY_HEADER, /* optional, and never taken by position */
    } need;
};

#define SUBJECT_NAMES                                                                              \
    "subject,subjectid,head,headid,headentity,source,sourceid,src,from,s,h,entity1"
#define OBJECT_NAMES "object,objectid,tail,tailid,tailentity,target,targetid,dst,to,o,t,entity2"

struct table;

#define AUTO_TABLE AUTO(release_table)
void release_table(struct table **table);

/* `path` and `columns` must outlive the table. */
struct table *table_open(const char *path, const struct column *columns, int count,
                         struct error *error);

/* 1 with a value for each column ("" if absent), good until the next call; 0 at the end; or -1. */
int table_next(struct table *table, const char **values, struct error *error);

/* Puts the file and line of the last row before an error that is set. Worth -1. */
int table_blame(const struct table *table, struct error *error);

#endif
