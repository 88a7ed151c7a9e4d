#include "kernels/cuda/cublas.cuh"

#include <dlfcn.h>

#define QUOTE(text) #text
#define LIBRARY(major) "libcublas.so." QUOTE(major)

/* The unused last argument makes the compiler hold our signature against cuBLAS's header. */
template <typename Function>
static bool find(void *library, Function &function, const char *name, Function *)
{
    function = reinterpret_cast<Function>(dlsym(library, name));
    return function != nullptr;
}

#define FIND(field, symbol)                                                                        \
    find(library, api->field, #symbol,                                                             \
         static_cast<decltype(static_cast<decltype(api->field)>(symbol)) *>(nullptr))

const char *cublas_load(cublas_api *api)
{
    void *library = dlopen(LIBRARY(CUBLAS_VER_MAJOR), RTLD_NOW | RTLD_LOCAL);
    bool found =
        library && FIND(create, cublasCreate_v2) && FIND(destroy, cublasDestroy_v2) &&
        FIND(set_stream, cublasSetStream_v2) && FIND(status_text, cublasGetStatusString) &&
        FIND(set_workspace, cublasSetWorkspace_v2) && FIND(gemm, cublasGemmStridedBatchedEx) &&
        FIND(create_product, cublasLtMatmulDescCreate) &&
        FIND(set_product, cublasLtMatmulDescSetAttribute) &&
        FIND(destroy_product, cublasLtMatmulDescDestroy) &&
        FIND(create_layout, cublasLtMatrixLayoutCreate) &&
        FIND(destroy_layout, cublasLtMatrixLayoutDestroy) && FIND(multiply, cublasLtMatmul);
    return found ? nullptr : dlerror();
}
