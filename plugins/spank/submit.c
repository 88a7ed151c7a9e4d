#include "plugins/spank/submit.h"

int submit_prepare(spank_t spank)
{
    (void)spank;
    return 0;
}
