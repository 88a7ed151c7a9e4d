/* Takes the place of cuda/ in a build without the CUDA Toolkit. */
#include "kernels/backend.h"

const struct backend *backend_cuda(void)
{
    return NULL;
}

const char *device_cuda_lacks(void)
{
    return "it was built without CUDA; build it on a host with the CUDA Toolkit";
}
