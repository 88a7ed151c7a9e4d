/* What is left of a plugin after Slurm has been upgraded: one built for the next micro release. */
#include "src/lib/slurm/abi.h"

const uint32_t plugin_version = SLURM_VERSION_NUMBER + 1;
