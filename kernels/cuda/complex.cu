/* One warp a triple. */
#include "kernels/cuda/backend.cuh"

static __device__ float2 load(const float *row, int j, int rank)
{
    return {row[j], row[rank + j]};
}

static __device__ void store(float *row, int j, int rank, float2 value)
{
    row[j] = value.x;
    row[rank + j] = value.y;
}

static __device__ float2 times(float2 a, float2 b)
{
    return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x};
}

static __device__ float2 conjugate(float2 a)
{
    return {a.x, -a.y};
}

static __device__ float2 add_scaled(float2 a, float scale, float2 b)
{
    return {a.x + scale * b.x, a.y + scale * b.y};
}

static __device__ float modulus(float2 a)
{
    return sqrtf(a.x * a.x + a.y * a.y);
}

static __global__ void product_kernel(complex_product op)
{
    size_t i = thread_index() / WARP, width = 2 * static_cast<size_t>(op.rank);
    if (i >= static_cast<size_t>(op.count))
        return;
    const float *left = op.left + op.left_rows[i] * width;
    const float *right = op.right + op.right_rows[i] * width;
    for (int j = lane_index(); j < op.rank; j += WARP) {
        float2 factor = load(right, j, op.rank);
        store(op.products + i * width, j, op.rank,
              times(load(left, j, op.rank), op.conjugate_right ? conjugate(factor) : factor));
    }
}

void cuda_complex_product(struct device *device, const complex_product *op)
{
    launch(device, product_kernel, warp_each(op->count), *op);
}

static __global__ void backward_kernel(complex_backward op)
{
    size_t i = thread_index() / WARP, width = 2 * static_cast<size_t>(op.rank);
    if (i >= static_cast<size_t>(op.count))
        return;
    const float *subject = op.entities + op.subjects[i] * width;
    const float *relation = op.relations + op.relation_rows[i] * width;
    const float *object = op.entities + op.objects[i] * width;
    float pull = op.pulls ? op.pulls[i] : 0, weight = 3 * op.penalty * op.scale, cubes = 0;
    for (int j = lane_index(), rank = op.rank; j < rank; j += WARP) {
        float2 s = load(subject, j, rank), r = load(relation, j, rank), o = load(object, j, rank);
        float2 g = add_scaled(load(op.d_queries + i * width, j, rank), pull, o);
        float s_size = modulus(s), r_size = modulus(r), o_size = modulus(o);
        cubes += s_size * s_size * s_size + r_size * r_size * r_size + o_size * o_size * o_size;
        store(op.d_subjects + i * width, j, rank,
              add_scaled(times(g, conjugate(r)), weight * s_size, s));
        store(op.d_relations + i * width, j, rank,
              add_scaled(times(g, conjugate(s)), weight * r_size, r));
        store(op.d_objects + i * width, j, rank,
              add_scaled(times({pull, 0}, times(s, r)), weight * o_size, o));
    }
    cubes = warp_sum(cubes);
    if (lane_index() == 0)
        op.losses[i] += op.penalty * cubes;
}

void cuda_complex_backward(struct device *device, const complex_backward *op)
{
    launch(device, backward_kernel, warp_each(op->count), *op);
}
