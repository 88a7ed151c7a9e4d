/* A network's LoRA adapters in a folder, as PEFT saves them. */
#ifndef EROS_KG_TEXT_ADAPTER_H
#define EROS_KG_TEXT_ADAPTER_H

#include "kg/text/network.h"

int adapter_read_settings(struct lora_settings *settings, const char *folder, struct error *error);

/* `base_model` is recorded for PEFT, which loads the model by that name or path. */
int adapter_save(const struct network *network, const char *folder, const char *base_model,
                 struct error *error);
int adapter_load(const struct network *network, const char *folder, struct error *error);

#endif
