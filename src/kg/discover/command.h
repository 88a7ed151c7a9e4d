#ifndef EROS_KG_DISCOVER_COMMAND_H
#define EROS_KG_DISCOVER_COMMAND_H

#include "kg/text/commands.h"

/* 'discover' with a text branch whose graph branch is on another node. */
text_command discover_split;

#endif
