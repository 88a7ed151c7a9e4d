#include <complex.h>

#include "kernels/check/check.h"

enum {
    ENTITIES = 19,
    RELATIONS = 5,
    RANK = 45,
    WIDTH = 2 * RANK
};

static double _Complex element(const float *table, int row, int j)
{
    return table[row * WIDTH + j] + I * (double)table[row * WIDTH + RANK + j];
}

static void expect(struct floats array, int row, int j, double _Complex value)
{
    array.expected[row * WIDTH + j] = creal(value);
    array.expected[row * WIDTH + RANK + j] = cimag(value);
}

void check_complex_product(struct check *check)
{
    int count = check_size(check, 21, 1001);
    struct floats left = check_input(check, (size_t)ENTITIES * WIDTH, -1, 1);
    struct floats right = check_input(check, (size_t)RELATIONS * WIDTH, -1, 1);
    struct indices left_rows = check_indices(check, count, ENTITIES);
    struct indices right_rows = check_indices(check, count, RELATIONS);
    for (int conjugate = 0; conjugate < 2; conjugate++) {
        struct floats products = check_output(check, (size_t)count * WIDTH);
        op_complex_product(check_device(check),
                           &(struct complex_product){left.device, right.device, left_rows.device,
                                                     right_rows.device, products.device, count,
                                                     RANK, conjugate});
        for (int i = 0; i < count; i++)
            for (int j = 0; j < RANK; j++) {
                double _Complex factor = element(right.host, right_rows.host[i], j);
                expect(products, i, j,
                       element(left.host, left_rows.host[i], j) *
                           (conjugate ? conj(factor) : factor));
            }
        check_compare(check, "products", products, CHECK_FP32);
    }
}

/* One element's share of the function that complex_backward differentiates. */
struct term {
    double _Complex factors[3], d_query; /* subject, relation, object */
    double pull, weight;
};

static double cubes(const struct term *term)
{
    return pow(cabs(term->factors[0]), 3) + pow(cabs(term->factors[1]), 3) +
           pow(cabs(term->factors[2]), 3);
}

static double moved_value(struct term term, int factor, double _Complex by)
{
    term.factors[factor] += by;
    double _Complex query = term.factors[0] * term.factors[1];
    return creal(query * conj(term.d_query + term.pull * term.factors[2])) +
           term.weight * cubes(&term);
}

static double _Complex finite_difference(struct term term, int factor)
{
    const double step = 1e-6;
    return (moved_value(term, factor, step) - moved_value(term, factor, -step) +
            I * (moved_value(term, factor, I * step) - moved_value(term, factor, -I * step))) /
           (2 * step);
}

static void check_backward(struct check *check, bool with_pulls)
{
    const float penalty = 0.3f, scale = 0.5f;
    int count = check_size(check, 11, 301);
    struct floats entities = check_input(check, (size_t)ENTITIES * WIDTH, -1, 1);
    struct floats relations = check_input(check, (size_t)RELATIONS * WIDTH, -1, 1);
    struct floats d_queries = check_input(check, (size_t)count * WIDTH, -1, 1);
    struct floats pulls = check_input(check, count, -1, 1),
                  losses = check_input(check, count, 0, 9);
    struct indices rows[3];
    struct floats gradients[3];
    for (int f = 0; f < 3; f++) {
        rows[f] = check_indices(check, count, f == 1 ? RELATIONS : ENTITIES);
        gradients[f] = check_output(check, (size_t)count * WIDTH);
    }
    op_complex_backward(check_device(check),
                        &(struct complex_backward){
                            entities.device, relations.device, rows[0].device, rows[1].device,
                            rows[2].device, d_queries.device, with_pulls ? pulls.device : NULL,
                            gradients[0].device, gradients[1].device, gradients[2].device,
                            losses.device, count, RANK, penalty, scale});
    for (int i = 0; i < count; i++)
        for (int j = 0; j < RANK; j++) {
            struct term term = {.d_query = element(d_queries.host, i, j),
                                .pull = with_pulls ? pulls.host[i] : 0,
                                .weight = penalty * scale};
            for (int f = 0; f < 3; f++)
                term.factors[f] =
                    element(f == 1 ? relations.host : entities.host, rows[f].host[i], j);
            for (int f = 0; f < 3; f++)
                expect(gradients[f], i, j, finite_difference(term, f));
            losses.expected[i] += penalty * cubes(&term);
        }
    check_compare(check, "d_subjects", gradients[0], CHECK_FP32);
    check_compare(check, "d_relations", gradients[1], CHECK_FP32);
    check_compare(check, "d_objects", gradients[2], CHECK_FP32);
    check_compare(check, "losses", losses, CHECK_FP32);
}

void check_complex_backward(struct check *check)
{
    check_backward(check, false);
    check_backward(check, true);
}
