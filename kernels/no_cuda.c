/* Takes the place of cuda/ in a build without the CUDA Toolkit. */
#include "kernels/backend.h"

const struct backend *backend_cuda(void)
{
    return NULL;
}
