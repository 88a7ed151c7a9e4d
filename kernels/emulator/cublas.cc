/* The column-major products of cuBLAS and cuBLASLt, written from their definitions. */
#include "kernels/cuda/bf16.cuh"

struct emulated_cublas {
    cudaStream_t stream;
};

struct emulated_product {
    cublasOperation_t a_op;
};

struct emulated_layout {
    cudaDataType type;
    int rows, columns, leading;
};

namespace
{
/* A sign, four bits of exponent and three of fraction. It has no infinity. */
float from_e4m3(uint8_t bits)
{
    int exponent = bits >> 3 & 15, fraction = bits & 7;
    if (exponent == 15 && fraction == 7)
        return NAN;
    float size = exponent ? ldexpf(static_cast<float>(8 + fraction), exponent - 10)
                          : ldexpf(static_cast<float>(fraction), -9);
    return bits & 0x80 ? -size : size;
}

size_t bytes_of(cudaDataType type)
{
    if (type == CUDA_R_8F_E4M3)
        return 1;
    return type == CUDA_R_16BF ? 2 : 4;
}

struct operand {
    const void *data;
    cudaDataType type;
    bool transposed;
    int rows, columns, leading;
    long long step;

    size_t offset(int batch, int row, int column) const
    {
        return batch * step + (transposed ? static_cast<size_t>(row) * leading + column
                                          : static_cast<size_t>(column) * leading + row);
    }

    float at(int batch, int row, int column) const
    {
        size_t i = offset(batch, row, column);
        if (type == CUDA_R_32F)
            return static_cast<const float *>(data)[i];
        if (type == CUDA_R_16BF)
            return low_bf16(static_cast<const uint16_t *>(data)[i]);
        return from_e4m3(static_cast<const uint8_t *>(data)[i]);
    }

    void set(int batch, int row, int column, float value) const
    {
        size_t i = offset(batch, row, column);
        if (type == CUDA_R_32F)
            static_cast<float *>(const_cast<void *>(data))[i] = value;
        else
            static_cast<uint16_t *>(const_cast<void *>(data))[i] = round_to_bf16(value);
    }

    const char *begin() const
    {
        return static_cast<const char *>(data);
    }

    const char *end(int batches) const
    {
        size_t elements = offset(batches - 1, rows - 1, columns - 1) + 1;
        return begin() + elements * bytes_of(type);
    }

    bool valid(int batches) const
    {
        return leading >= max(1, transposed ? columns : rows) &&
               emulator::is_device_memory(data, end(batches) - begin());
    }

    bool is_aligned() const
    {
        return reinterpret_cast<uintptr_t>(data) % 16 == 0 && leading * bytes_of(type) % 16 == 0;
    }

    bool overlaps(const operand &other, int batches) const
    {
        return begin() < other.end(batches) && other.begin() < end(batches);
    }
};

cublasStatus_t enqueue_product(cudaStream_t stream, const void *alpha, operand a, operand b,
                               const void *beta, operand c, int batches)
{
    if (!a.valid(batches) || !b.valid(batches) || !c.valid(batches) || c.overlaps(a, batches) ||
        c.overlaps(b, batches) || a.type != b.type || bytes_of(c.type) < bytes_of(a.type) ||
        c.type == CUDA_R_8F_E4M3)
        return CUBLAS_STATUS_INVALID_VALUE;
    float scale = *static_cast<const float *>(alpha), keep = *static_cast<const float *>(beta);
    auto multiply = [=] {
        for (int batch = 0; batch < batches; batch++)
            for (int column = 0; column < c.columns; column++)
                for (int row = 0; row < c.rows; row++) {
                    float sum = 0;
                    for (int i = 0; i < a.columns; i++)
                        sum += a.at(batch, row, i) * b.at(batch, i, column);
                    float kept = keep == 0 ? 0 : keep * c.at(batch, row, column);
                    c.set(batch, row, column, scale * sum + kept);
                }
        return cudaSuccess;
    };
    return emulator::enqueue(stream, multiply) == cudaSuccess ? CUBLAS_STATUS_SUCCESS
                                                              : CUBLAS_STATUS_INVALID_VALUE;
}

cublasStatus_t gemm(cublasHandle_t handle, cublasOperation_t a_op, cublasOperation_t b_op, int m,
                    int n, int k, const void *alpha, const void *a_data, cudaDataType a_type,
                    int lda, long long a_step, const void *b_data, cudaDataType b_type, int ldb,
                    long long b_step, const void *beta, void *c_data, cudaDataType c_type, int ldc,
                    long long c_step, int batches, cublasComputeType_t, cublasGemmAlgo_t)
{
    if (a_type == CUDA_R_8F_E4M3)
        return CUBLAS_STATUS_INVALID_VALUE;
    return enqueue_product(handle->stream, alpha,
                           {a_data, a_type, a_op == CUBLAS_OP_T, m, k, lda, a_step},
                           {b_data, b_type, b_op == CUBLAS_OP_T, k, n, ldb, b_step}, beta,
                           {c_data, c_type, false, m, n, ldc, c_step}, batches);
}

/* Only what FP8 allows: `a` transposed and `b` not, and every stored column aligned to 16 bytes. */
cublasStatus_t multiply(cublasLtHandle_t, cublasLtMatmulDesc_t product, const void *alpha,
                        const void *a_data, cublasLtMatrixLayout_t a_is, const void *b_data,
                        cublasLtMatrixLayout_t b_is, const void *beta, const void *c_data,
                        cublasLtMatrixLayout_t c_is, void *d_data, cublasLtMatrixLayout_t d_is,
                        const cublasLtMatmulAlgo_t *, void *workspace, size_t bytes,
                        cudaStream_t stream)
{
    operand a = {a_data, a_is->type, true, a_is->columns, a_is->rows, a_is->leading, 0};
    operand b = {b_data, b_is->type, false, b_is->rows, b_is->columns, b_is->leading, 0};
    operand d = {d_data, d_is->type, false, d_is->rows, d_is->columns, d_is->leading, 0};
    if (product->a_op != CUBLAS_OP_T || c_data != d_data || c_is != d_is || a.rows != d.rows ||
        a.columns != b.rows || b.columns != d.columns || !a.is_aligned() || !b.is_aligned() ||
        !d.is_aligned() || !emulator::is_device_memory(workspace, bytes))
        return CUBLAS_STATUS_INVALID_VALUE;
    return enqueue_product(stream, alpha, a, b, beta, d, 1);
}

template <typename Object> cublasStatus_t destroy(Object *object)
{
    delete object;
    return CUBLAS_STATUS_SUCCESS;
}

void load_lt(cublas_api *api)
{
    api->create_product = [](cublasLtMatmulDesc_t *product, cublasComputeType_t, cudaDataType) {
        *product = new emulated_product{CUBLAS_OP_N};
        return CUBLAS_STATUS_SUCCESS;
    };
    api->set_product = [](cublasLtMatmulDesc_t product, cublasLtMatmulDescAttributes_t,
                          const void *value, size_t bytes) {
        if (bytes != sizeof product->a_op)
            return CUBLAS_STATUS_INVALID_VALUE;
        memcpy(&product->a_op, value, bytes);
        return CUBLAS_STATUS_SUCCESS;
    };
    api->create_layout = [](cublasLtMatrixLayout_t *layout, cudaDataType type, uint64_t rows,
                            uint64_t columns, int64_t leading) {
        *layout = new emulated_layout{type, static_cast<int>(rows), static_cast<int>(columns),
                                      static_cast<int>(leading)};
        return CUBLAS_STATUS_SUCCESS;
    };
    api->destroy_product = destroy;
    api->destroy_layout = destroy;
    api->multiply = multiply;
}
} // namespace

const char *cublas_load(cublas_api *api)
{
    api->create = [](cublasHandle_t *handle) {
        *handle = new emulated_cublas{};
        return CUBLAS_STATUS_SUCCESS;
    };
    api->destroy = destroy;
    api->set_workspace = [](cublasHandle_t, void *workspace, size_t bytes) {
        return emulator::is_device_memory(workspace, bytes) ? CUBLAS_STATUS_SUCCESS
                                                            : CUBLAS_STATUS_INVALID_VALUE;
    };
    api->set_stream = [](cublasHandle_t handle, cudaStream_t stream) {
        handle->stream = stream;
        return CUBLAS_STATUS_SUCCESS;
    };
    api->status_text = [](cublasStatus_t) { return "an operand or the stream is not valid"; };
    api->gemm = gemm;
    load_lt(api);
    return nullptr;
}
