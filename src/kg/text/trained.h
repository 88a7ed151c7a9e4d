/* The folder that 'text train' writes, and what it must be used with. */
#ifndef EROS_KG_TEXT_TRAINED_H
#define EROS_KG_TEXT_TRAINED_H

#include "kg/text/branch.h"

/* Adds to `settings` what trained_load needs. */
void trained_describe(const struct text_branch *branch, json_object *settings);

int trained_save(const struct text_branch *branch, const char *folder, json_object *settings,
                 struct error *error);

/* Starts a branch that has only its `options` set. */
int trained_load(struct text_branch *branch, const char *folder, const struct graph_access *access,
                 struct error *error);

#endif
