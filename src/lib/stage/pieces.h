/*
 * Finds what a large file shares with earlier ones. A file is cut into pieces where its content
 * says, so an insertion moves the cuts along with the bytes. This only saves work: whatever is put
 * together from pieces is still checked against the digest of the whole.
 */
#ifndef EROS_STAGE_PIECES_H
#define EROS_STAGE_PIECES_H

#include "lib/base/cleanup.h"
#include "lib/base/error.h"
#include "lib/net/digest.h"

#define PIECES_LEAST_FILE_BYTES (2 << 20)
#define PIECES_BYTES_MAX (4U << 20)

/* The list as it is stored and sent. A zeroed one is empty. */
struct pieces {
    char *data;
    size_t size;
};

#define AUTO_PIECES AUTO(pieces_release)
void pieces_release(struct pieces *pieces);

/* A list ends at PIECES_BYTES_MAX, which is after about 48 GiB of the file. */
int pieces_cut(struct pieces *pieces, int fd, struct error *error);
/* The same, and tells `goes_on` now and then how much of the file the list covers. */
int pieces_cut_watched(struct pieces *pieces, int fd, bool (*goes_on)(void *watcher, int64_t bytes),
                       void *watcher, struct error *error);

/* Cuts a manifest, into pieces of about 12 KiB. */
int pieces_cut_list(struct pieces *pieces, int fd, struct error *error);
/* How many bytes of its file the list covers. */
int64_t pieces_covered(const struct pieces *pieces);

/* The list that lies beside a blob. False if there is none. */
bool pieces_load(struct pieces *pieces, const char *store, const char *digest);
int pieces_save(const struct pieces *pieces, const char *store, const char *digest,
                struct error *error);

/* The pieces of files that are at hand. A zeroed stock is empty. */
struct stock {
    struct place *places;
    size_t count;
    size_t *by_hash; /* indexes into `places`; NULL until a search needs them */
};

#define AUTO_STOCK AUTO(stock_release)
void stock_release(struct stock *stock);

/* Ignores a list that is not of this version. `digest` must outlive the stock. */
void stock_add(struct stock *stock, const char *digest, const struct pieces *pieces);

/* A run of a file's bytes. */
struct span {
    int64_t end;
    const char *source; /* the digest of a file that has them, or NULL */
    int64_t shift;      /* their offset in the source, less their offset in the file */
};

/* Spans that follow one another from 0 to `size`, for the caller to free. NULL without memory. */
struct span *stock_match(struct stock *stock, const struct pieces *wanted, int64_t size);

#endif
