#include "plugins/spank/submit.h"

int submit_prepare(spank_t spank)
{
    return 0;
}
