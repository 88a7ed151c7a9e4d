#include "lib/config/nodeset.h"

#include <string.h>

static const char digits[] = "0123456789abcdef";

void nodeset_put(struct nodeset *set, int node, bool member)
{
    uint64_t *word = &set->words[node / 64];
    *word = (*word & ~(UINT64_C(1) << node % 64)) | (uint64_t)member << node % 64;
}

bool nodeset_has(const struct nodeset *set, int node)
{
    return set->words[node / 64] >> node % 64 & 1;
}

int nodeset_count(const struct nodeset *set)
{
    int count = 0;
    for (int i = 0; i < NODESET_WORDS; i++)
        count += set->words[i] ? __builtin_popcountll(set->words[i]) : 0;
    return count;
}

int nodeset_next(const struct nodeset *set, int from)
{
    for (; from < NODES_MAX; from += 64 - from % 64) {
        uint64_t rest = set->words[from / 64] >> from % 64;
        if (rest)
            return from + __builtin_ctzll(rest);
    }
    return NO_NODE;
}

struct nodeset nodeset_common(const struct nodeset *left, const struct nodeset *right)
{
    struct nodeset common;
    for (int i = 0; i < NODESET_WORDS; i++)
        common.words[i] = left->words[i] & right->words[i];
    return common;
}

struct nodeset nodeset_either(const struct nodeset *left, const struct nodeset *right)
{
    struct nodeset either;
    for (int i = 0; i < NODESET_WORDS; i++)
        either.words[i] = left->words[i] | right->words[i];
    return either;
}

struct nodeset nodeset_full(void)
{
    struct nodeset full;
    memset(&full, 0xff, sizeof full);
    return full;
}

const char *nodeset_text(char text[NODESET_TEXT_SIZE], const struct nodeset *set)
{
    int length = 0;
    for (; nodeset_next(set, 4 * length) != NO_NODE; length++)
        text[length] = digits[set->words[length / 16] >> 4 * (length % 16) & 0xf];
    text[length] = '\0';
    return text;
}

struct nodeset nodeset_from_text(const char *text)
{
    struct nodeset set = {0};
    size_t length = strspn(text, digits);
    for (size_t i = 0; i < length && i < NODES_MAX / 4; i++)
        set.words[i / 16] |= (uint64_t)(strchr(digits, text[i]) - digits) << 4 * (i % 16);
    return set;
}
