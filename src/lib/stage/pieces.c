#include "lib/stage/pieces.h"
#include "lib/base/background.h"

#include <endian.h>
#include <string.h>
#include <sys/param.h>

#include "lib/stage/blobs.h"

/* The header, and all that decides where a cut falls, make up the version. */
#define HEADER "eros pieces 1\n"
#define HEADER_BYTES (sizeof HEADER - 1)
#define MOST_BYTES (2 << 20)
#define HASH_DIGITS 28

struct grain {
    size_t least_bytes;
    int cut_bits; /* on average a piece is 2 to this power longer than the least */
};

static const struct grain for_files = {128 << 10, 18};
static const struct grain for_lists = {4 << 10, 13};

#define WINDOW_BYTES (2 * (size_t)MOST_BYTES)

struct piece {
    uint32_t size;          /* least byte first */
    char hash[HASH_DIGITS]; /* the start of its digest */
};

struct place {
    struct piece piece;
    const char *source;
    int64_t offset;
};

void pieces_release(struct pieces *pieces)
{
    free(pieces->data);
    *pieces = (struct pieces){0};
}

/* A fixed, well-mixed number for each byte: the steps of SplitMix64. */
static void fill_gears(uint64_t gears[256])
{
    for (uint64_t i = 0; i < 256; i++) {
        uint64_t mixed = (i + 1) * 0x9e3779b97f4a7c15;
        mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
        mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
        gears[i] = mixed ^ mixed >> 31;
    }
}

/* A gear hash, whose top bits depend on the last 64 bytes alone. */
static size_t first_cut(const unsigned char *data, size_t size, const struct grain *grain,
                        const uint64_t gears[256])
{
    size = MIN(size, MOST_BYTES);
    uint64_t hash = UINT64_MAX;
    for (size_t i = grain->least_bytes; i < size; i++) {
        hash = 2 * hash + gears[data[i]];
        if (hash >> (64 - grain->cut_bits) == 0)
            return i + 1;
    }
    return size;
}

static void add_piece(struct pieces *pieces, const unsigned char *data, size_t size)
{
    char digest[DIGEST_SIZE];
    struct piece piece = {.size = htole32((uint32_t)size)};
    digest_of(digest, data, size);
    memcpy(piece.hash, digest, HASH_DIGITS);
    memcpy(pieces->data + pieces->size, &piece, sizeof piece);
    pieces->size += sizeof piece;
}

static int cut_file(struct pieces *pieces, int fd, const struct grain *grain, unsigned char *window,
                    bool (*goes_on)(void *watcher, int64_t bytes), void *watcher,
                    struct error *error)
{
    uint64_t gears[256];
    fill_gears(gears);
    memcpy(pieces->data, HEADER, pieces->size = HEADER_BYTES);
    AUTO_BACKGROUND struct background loop = {0};
    for (off_t offset = 0; !goes_on || goes_on(watcher, offset);) {
        background_step(&loop);
        ssize_t got = pread(fd, window, WINDOW_BYTES, offset);
        if (got <= 0)
            return got < 0 ? fail_errno(error, "cannot cut a file into pieces") : 0;
        /* The window's end must not make a cut, unless it is the file's. */
        size_t last_start = (size_t)got < WINDOW_BYTES ? (size_t)got - 1 : MOST_BYTES;
        for (size_t start = 0, size; start <= last_start; start += size) {
            if (pieces->size + sizeof(struct piece) > PIECES_BYTES_MAX)
                return 0;
            size = first_cut(window + start, (size_t)got - start, grain, gears);
            add_piece(pieces, window + start, size);
            offset += (off_t)size;
        }
    }
    return 0;
}

static int cut(struct pieces *pieces, int fd, const struct grain *grain,
               bool (*goes_on)(void *watcher, int64_t bytes), void *watcher, struct error *error)
{
    pieces->data = malloc(PIECES_BYTES_MAX);
    unsigned char *window = pieces->data ? malloc(WINDOW_BYTES) : NULL;
    if (!window)
        return fail_memory(error);
    int status = cut_file(pieces, fd, grain, window, goes_on, watcher, error);
    free(window);
    return status;
}

int pieces_cut(struct pieces *pieces, int fd, struct error *error)
{
    return cut(pieces, fd, &for_files, NULL, NULL, error);
}

int pieces_cut_watched(struct pieces *pieces, int fd, bool (*goes_on)(void *watcher, int64_t bytes),
                       void *watcher, struct error *error)
{
    return cut(pieces, fd, &for_files, goes_on, watcher, error);
}

int pieces_cut_list(struct pieces *pieces, int fd, struct error *error)
{
    return cut(pieces, fd, &for_lists, NULL, NULL, error);
}

static size_t count_of(const struct pieces *pieces)
{
    if (pieces->size < HEADER_BYTES || memcmp(pieces->data, HEADER, HEADER_BYTES) != 0)
        return 0;
    return (pieces->size - HEADER_BYTES) / sizeof(struct piece);
}

bool pieces_load(struct pieces *pieces, const char *store, const char *digest)
{
    char path[PATH_MAX];
    struct error absent;
    if (blobs_note_path(path, store, digest, NOTE_PIECES, &absent) == 0 &&
        (pieces->data = file_read(path, PIECES_BYTES_MAX, &pieces->size, &absent)) &&
        count_of(pieces) > 0)
        return true;
    pieces_release(pieces);
    return false;
}

int pieces_save(const struct pieces *pieces, const char *store, const char *digest,
                struct error *error)
{
    char path[PATH_MAX];
    if (blobs_note_path(path, store, digest, NOTE_PIECES, error) < 0 ||
        blobs_check_room(store, (int64_t)pieces->size, error) < 0)
        return -1;
    return file_replace(path, pieces->data, pieces->size, 0600, error);
}

static struct piece piece_at(const struct pieces *pieces, size_t index)
{
    struct piece piece;
    memcpy(&piece, pieces->data + HEADER_BYTES + index * sizeof piece, sizeof piece);
    return piece;
}

int64_t pieces_covered(const struct pieces *pieces)
{
    int64_t bytes = 0;
    for (size_t i = 0; i < count_of(pieces); i++)
        bytes += le32toh(piece_at(pieces, i).size);
    return bytes;
}

void stock_release(struct stock *stock)
{
    free(stock->places);
    free(stock->by_hash);
    *stock = (struct stock){0};
}

void stock_add(struct stock *stock, const char *digest, const struct pieces *pieces)
{
    size_t count = count_of(pieces);
    struct place *places =
        count ? reallocarray(stock->places, stock->count + count, sizeof *places) : NULL;
    if (!places)
        return;
    free(stock->by_hash);
    stock->by_hash = NULL;
    stock->places = places;
    int64_t offset = 0;
    for (size_t i = 0; i < count; i++) {
        struct piece piece = piece_at(pieces, i);
        places[stock->count++] = (struct place){piece, digest, offset};
        offset += le32toh(piece.size);
    }
}

static int compare(const struct piece *left, const struct piece *right)
{
    return memcmp(left, right, sizeof *left);
}

static int by_piece(const void *left, const void *right, void *context)
{
    const struct place *places = context;
    size_t first = *(const size_t *)left;
    size_t second = *(const size_t *)right;
    int order = compare(&places[first].piece, &places[second].piece);
    return order ? order : (first > second) - (first < second);
}

static bool sort(struct stock *stock)
{
    if (!(stock->by_hash = calloc(stock->count + 1, sizeof *stock->by_hash)))
        return false;
    for (size_t i = 0; i < stock->count; i++)
        stock->by_hash[i] = i;
    qsort_r(stock->by_hash, stock->count, sizeof *stock->by_hash, by_piece, stock->places);
    return true;
}

/* Of equal pieces it takes the one after `last` or else the first, so that spans are long. */
static const struct place *find(const struct stock *stock, const struct piece *piece,
                                const struct place *last)
{
    if (last && last + 1 < stock->places + stock->count && compare(&last[1].piece, piece) == 0)
        return last + 1;
    size_t low = 0;
    for (size_t high = stock->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (compare(&stock->places[stock->by_hash[middle]].piece, piece) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    const struct place *place = low < stock->count ? &stock->places[stock->by_hash[low]] : NULL;
    return place && compare(&place->piece, piece) == 0 ? place : NULL;
}

/* Returns the last span. */
static struct span *extend(struct span *last, struct span next)
{
    if (last->end > 0 && (last->source != next.source || last->shift != next.shift))
        last++;
    *last = next;
    return last;
}

struct span *stock_match(struct stock *stock, const struct pieces *wanted, int64_t size)
{
    size_t count = count_of(wanted);
    struct span *spans = stock->by_hash || sort(stock) ? calloc(count + 1, sizeof *spans) : NULL;
    if (!spans)
        return NULL;
    struct span *last = spans;
    const struct place *place = NULL;
    for (size_t i = 0; i < count; i++) {
        struct piece piece = piece_at(wanted, i);
        struct span span = {.end = last->end + le32toh(piece.size)};
        if (span.end == last->end || span.end > size)
            break;
        if ((place = find(stock, &piece, place))) {
            span.source = place->source;
            span.shift = place->offset - last->end;
        }
        last = extend(last, span);
    }
    if (last->end < size)
        extend(last, (struct span){.end = size});
    return spans;
}
