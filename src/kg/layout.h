/*
 * Which column of a file has which role. The user's option decides, or else the header, or else the
 * columns' order. Whatever those leave in doubt is refused, with the columns and the option.
 */
#ifndef EROS_KG_LAYOUT_H
#define EROS_KG_LAYOUT_H

#include "kg/cells.h"

enum {
    LAYOUT_MAX_ROLES = 8,
    LAYOUT_MAX_CHOICE = 512 /* bytes in the option */
};

/*
 * A role. Without a header, a file's columns are taken in the order of these. Required ones come
 * first.
 *
 * `names` are its headings, as patterns with commas between, and the first is its name in the
 * option. Those after a semicolon count only if none before it fits. A word that tables also use
 * for other things has a mark: `~` if it is in doubt when a column of unknown use stands before the
 * last required one, and `!` if it is in doubt beside any such column.
 */
struct column {
    const char *names;
    enum {
        COLUMN_REQUIRED,
        COLUMN_TEXT, /* required of the file, but not of each row */
        COLUMN_OPTIONAL,
        COLUMN_BY_HEADER, /* optional, and never taken by position */
    } need;
};

#define SUBJECT_NAMES                                                                              \
    "subject,subjectid,head,headid,headentity,sourceid,src,entity1,~source,~from,~s,~h"
#define RELATION_NAMES                                                                             \
    "relation,relationtype,relationid,relationship,predicate,rel,!edge,!type,!label,~r,~p"
#define OBJECT_NAMES "object,objectid,tail,tailid,tailentity,targetid,dst,entity2,~target,~to,~o,~t"

struct heading {
    char text[128];
};

struct layout {
    const char *option;
    const struct column *columns;
    int count, required_count;

    /* What the option says. */
    bool is_chosen, has_chosen_headings;
    struct heading chosen_headings[LAYOUT_MAX_ROLES];
    enum {
        HEADER_UNSAID,
        HEADER_YES,
        HEADER_NO
    } header;

    int places[LAYOUT_MAX_ROLES]; /* of each role in a row, or -1 */
};

/* With the first three fields set, reads the option's value, or for NULL places roles in order. */
int layout_start(struct layout *layout, const char *choice, struct error *error);

/* One more than the last place. */
int layout_width(const struct layout *layout);

/* Whether the row has a heading for every role that needs one. */
bool layout_is_header(const struct layout *layout, const struct cells *row);
/* For a file that has no such row: whether its first is a header all the same. */
bool layout_resembles_header(const struct layout *layout, const struct cells *row);

int layout_place_by_header(struct layout *layout, const struct cells *row, struct error *error);

struct heading layout_role(const struct layout *layout, int role);

/* Appends the numbers and cells of a row's columns, or of those without a role, to `list`. */
void layout_list(const struct layout *layout, const struct cells *row, bool only_unused, char *list,
                 size_t size);

/* Adds the row's place and columns, and the option, to an error that is set. Returns -1. */
int layout_refuse(const struct layout *layout, const struct cells *row, struct error *error);

#endif
