/*
 * The receiver's half of transfer.h. A sender offers a manifest by its digest, again and again, and
 * each reply lists what the store still lacks: first the manifest itself, then its files.
 */
#ifndef EROS_STAGE_OFFER_H
#define EROS_STAGE_OFFER_H

#include "lib/stage/manifest.h"

/* In the list of what is lacking, this stands for the manifest. The rest are indexes into it. */
#define MISSING_MANIFEST (-1)

/* Fills the reply's "missing" and returns its length. Loads the manifest, once that is here. */
int offer_list_missing(const char *store, const char *digest, struct manifest *manifest,
                       json_object *reply, struct error *error);

/*
 * Adds the large files of an earlier manifest to the reply's "earlier", so that their pieces are
 * not sent again. The digest "", or that of a lost manifest, adds none, but still makes the sender
 * leave its lists of pieces for the next time.
 */
int offer_name_earlier(const char *store, const char *digest, json_object *reply,
                       struct error *error);

#endif
