/* Collects all that a step sends to the device, so that it goes in one transfer. */
#ifndef EROS_KG_GRAPH_UPLOADS_H
#define EROS_KG_GRAPH_UPLOADS_H

#include <assert.h>

#include "kernels/ops.h"

enum {
    MOST_UPLOADS = 16
};

struct uploads {
    struct upload pieces[MOST_UPLOADS];
    size_t count;
};

static inline void uploads_add(struct uploads *uploads, void *to, const void *host, size_t bytes)
{
    assert(uploads->count < MOST_UPLOADS);
    uploads->pieces[uploads->count++] = (struct upload){to, host, bytes};
}

/* Also gives `to` its number of rows. */
static inline void uploads_add_matrix(struct uploads *uploads, struct sparse_matrix *to,
                                      const struct sparse_matrix *host)
{
    to->rows = host->rows;
    uploads_add(uploads, to->starts, host->starts, (host->rows + 1) * sizeof *to->starts);
    uploads_add(uploads, to->entries, host->entries,
                host->starts[host->rows] * sizeof *to->entries);
}

#endif
