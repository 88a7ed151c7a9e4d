/* The sizes that the graph branch's sampler and network agree on. */
#ifndef EROS_KG_GRAPH_SHAPE_H
#define EROS_KG_GRAPH_SHAPE_H

enum {
    GRAPH_HEAD_SIZE = 32, /* the width is a multiple of this */
    GRAPH_MAX_WIDTH = 1024,
    GRAPH_MAX_SLICES = 16,
    GRAPH_MAX_FAN_OUT = 1024,
    GRAPH_MAX_BATCH = 4096,
};

/* Each stage makes its nodes' vectors from those of the stage before. */
enum stage {
    STAGE_INPUT,  /* an entity */
    STAGE_SAGE_1, /* an entity in a slice */
    STAGE_SAGE_2,
    STAGE_TOKENS, /* a pair in a slice, or the pair's class token */
    STAGE_COUNT,
};

struct graph_shape {
    int entities, relations, domains;
    int width, slices, fan_out;
    int batch; /* the most pairs at once */
};

/*
 * A stage's table begins with embeddings of its own: for the input, one for each domain. For the
 * others, one for each kind of edge, one for the number of edges, and a marker for each token.
 */
static inline int count_row(const struct graph_shape *shape)
{
    return 2 * shape->relations;
}

static inline int marker_row(const struct graph_shape *shape, int token)
{
    return count_row(shape) + 1 + token;
}

static inline int own_rows(const struct graph_shape *shape, enum stage stage)
{
    return stage == STAGE_INPUT ? shape->domains : marker_row(shape, shape->slices + 1);
}

/* A node has two rows in its stage's matrix, which a linear layer then joins. An input has one. */
static inline int rows_per_node(enum stage stage)
{
    return stage == STAGE_INPUT ? 1 : 2;
}

#endif
