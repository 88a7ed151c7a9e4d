/* eros.conf and erosd's files, kept between submissions: parsing them grows with the cluster. */
#ifndef EROS_PLUGINS_JOB_SUBMIT_FILES_H
#define EROS_PLUGINS_JOB_SUBMIT_FILES_H

#include "lib/config/config.h"
#include "lib/config/snapshot.h"

struct files {
    struct config config;
    struct snapshot snapshot; /* empty if erosd has left none */
    bool predates_slurmctld;  /* the snapshot does, so Slurm may have forgotten its features */
    json_object *holders;     /* NULL if none are known */
};

/* As they are on disk now. They are this thread's alone until it gives them back. */
const struct files *files_borrow(struct error *error);
/* Does nothing after a failed borrow, so it suits AUTO(). */
void files_give_back(const struct files **borrowed);

void files_forget(void);

#endif
