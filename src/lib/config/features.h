/* The Slurm features that describe a node's card and its power state. */
#ifndef EROS_CONFIG_FEATURES_H
#define EROS_CONFIG_FEATURES_H

#include <stdbool.h>
#include <stddef.h>

#define FEATURE_POWER_ON "power_on"
#define FEATURE_POWER_OFF "power_off"
#define FEATURE_POWER_WAKING "power_waking"
#define FEATURE_VRAM_FORMAT "vram_%dg"
#define FEATURES_MAX 2048

/* "NVIDIA GeForce RTX 5060" with 8151 MiB gives "rtx5060,vram_8g"; no model gives "". */
void features_of_card(char *features, size_t size, const char *model, int memory_mib);

/* Appends each of `additions` that is in neither `features` nor `excluded`. Lists may be NULL. */
void features_add(char *features, size_t size, const char *additions, const char *excluded);

bool features_equal(const char *left, const char *right);

/*
 * Combines what a node has with an update. erosd's updates name a power state and are complete.
 * A registering slurmd knows only its card, so the power state and the admin's features stay,
 * as far as they are still `available`.
 */
void features_merge(char *merged, size_t size, const char *update, const char *current,
                    const char *available);

#endif
