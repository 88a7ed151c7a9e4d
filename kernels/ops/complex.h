/* ComplEx. A row holds `rank` real parts, then `rank` imaginary parts. */
#ifndef EROS_KERNELS_OPS_COMPLEX_H
#define EROS_KERNELS_OPS_COMPLEX_H

#include <stdbool.h>
#include <stdint.h>

#define COMPLEX_OPS(X) X(complex_product) X(complex_backward)

/* products[i] = left[left_rows[i]] * right[right_rows[i]], element by element. */
struct complex_product {
    const float *left, *right;
    const int32_t *left_rows, *right_rows;
    float *products;
    int count, rank;
    bool conjugate_right;
};

/*
 * For each triple, with query = subject * relation, the gradients of
 *
 *     query . d_queries[i] + pulls[i] * query . object + scale * N3
 *
 * where N3 is `penalty` times the sum of the cubed moduli in the triple's three rows.
 */
struct complex_backward {
    const float *entities, *relations;
    const int32_t *subjects, *relation_rows, *objects;
    const float *d_queries;
    const float *pulls;                          /* NULL for zeros */
    float *d_subjects, *d_relations, *d_objects; /* a row for each triple */
    float *losses;                               /* N3 is added to each triple's */
    int count, rank;
    float penalty, scale;
};

#endif
