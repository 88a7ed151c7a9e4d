/* The part of travel.h that finds what a job has made or changed among its outputs. */
#include "lib/stage/listing.h"

/* The job may have opened an input for writing, or a copy may have been made of it in place. */
static int keep_changed(struct manifest *outputs, const struct manifest *surveyed,
                        const struct manifest *inputs, struct error *error)
{
    for (size_t i = 0; i < surveyed->count; i++) {
        struct entry entry = surveyed->entries[i];
        const struct entry *input = manifest_find(inputs, entry.path);
        if (entry_is_file(&entry) && manifest_holds(inputs, &entry)) {
            /* Make and its like go by times, so a file that was written again must get a new one.
             */
            if (!input->has_time ||
                input->modified_ns / NANOSECONDS == entry.modified_ns / NANOSECONDS)
                continue;
            entry.is_inherited = true;
        }
        entry.has_time = false;
        if (manifest_add(outputs, &entry, error) < 0)
            return -1;
    }
    return 0;
}

int outputs_survey(struct manifest *outputs, struct travel *travel, struct error *error)
{
    AUTO_MANIFEST struct manifest listed = {0};
    AUTO_MANIFEST struct manifest surveyed = {0};
    struct error later;
    int status = listing_make_travelling(&listed, travel, error);
    status |= tree_survey_listed(travel->tree, &listed, NULL, &surveyed, status ? &later : error);
    return status | keep_changed(outputs, &surveyed, travel->inputs, status ? &later : error);
}
