/* The text branch's commands, for either way of reaching the graph branch. */
#ifndef EROS_KG_TEXT_COMMANDS_H
#define EROS_KG_TEXT_COMMANDS_H

#include "kg/text/graph_access.h"

typedef int text_command(int argc, char **argv, const struct graph_access *access,
                         struct error *error);

text_command text_train, text_eval, text_predict;

#endif
