/*
 * One line of N-Triples (W3C, RDF 1.1). An IRI's label is its text between the angle brackets, with
 * escapes decoded, and a blank node's is `_:name`. A literal is checked, but gets no label: it is a
 * value, not an entity.
 */
#ifndef EROS_KG_NTRIPLES_H
#define EROS_KG_NTRIPLES_H

#include "lib/base/error.h"

/* Zeroed, it is empty. */
struct statement {
    char *subject, *predicate;
    char *object; /* NULL for a literal */
};

void statement_free(struct statement *statement);

/*
 * `line` is UTF-8, and ends at a line break or NUL. Returns 1 with a statement, 0 if the line is
 * blank or a comment, or -1. The statement needs freeing in each case.
 */
int ntriples_parse(const char *line, struct statement *statement, struct error *error);

#endif
