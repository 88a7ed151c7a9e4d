/*
 * Checkpoints: one safetensors file, replaced whole, that holds a run's tensors, its position and
 * the settings that it may be resumed with. A run goes:
 *
 *     checkpoint_begin, load the data, checkpoint_restore,
 *     then after each step: if (checkpoint_due) checkpoint_save, and return if that fails.
 *
 * Without --checkpoint-dir nothing is ever due or restored, and SIGTERM ends the process.
 */
#ifndef EROS_KG_CHECKPOINT_H
#define EROS_KG_CHECKPOINT_H

#include "kg/digest.h"
#include "kg/safetensors.h"
#include "lib/base/options.h"

struct checkpoint {
    const char *folder, *command;
    double every, due;
};

// clang-format off
#define CHECKPOINT_DEFAULTS {.every = 300}
// clang-format on

#define CHECKPOINT_OPTIONS(checkpoint)                                                             \
    OPTION_TEXT("checkpoint-dir", "DIR", &(checkpoint)->folder,                                    \
                "resume from here; save here on a timer and on SIGTERM"),                          \
        OPTION_REAL("checkpoint-every", "SECONDS", &(checkpoint)->every, 0, 1e9,                   \
                    "time between checkpoints"),                                                   \
        OPTION_TEXT("checkpoint-command", "CMD", &(checkpoint)->command,                           \
                    "shell command that commits each checkpoint, or fails the run")

struct checkpoint_contents {
    const char *name;      /* of the workload; the file is NAME.checkpoint */
    json_object *settings; /* keyed by option name; "data" is a digest */
    struct device *device;
    const struct tensor *tensors;
    size_t count;
    int version; /* of the format; 0 stands for 1 */
};

/* Creates the folder and catches SIGTERM. Call it before anything slow. */
int checkpoint_begin(struct checkpoint *checkpoint, struct error *error);

/* What a run must know of its checkpoint before it loads anything. Zeroed if there is none. */
struct checkpoint_origin {
    int version, epochs;
    char data[DIGEST_TEXT_SIZE];
};

int checkpoint_peek(const struct checkpoint *checkpoint, const char *name,
                    struct checkpoint_origin *origin, struct error *error);

/* Fills the tensors and gives the caller the saved position, or NULL if there is no checkpoint. */
int checkpoint_restore(const struct checkpoint *checkpoint,
                       const struct checkpoint_contents *contents, json_object **position,
                       struct error *error);

/* Whether SIGTERM has come. */
bool checkpoint_stopping(void);
/* Fails with ERROR_STOPPED if it has. */
int checkpoint_check_stop(struct error *error);
/* Whether the timer has run out or SIGTERM has come. */
bool checkpoint_due(const struct checkpoint *checkpoint);

/* Writes the file, then calls checkpoint_commit. */
int checkpoint_save(struct checkpoint *checkpoint, const struct checkpoint_contents *contents,
                    json_object *position, struct error *error);

/*
 * For when the folder is whole: runs the command and restarts the timer. It fails if the command
 * does, and otherwise after SIGTERM, with ERROR_STOPPED.
 */
int checkpoint_commit(struct checkpoint *checkpoint, struct error *error);

/* Fails naming the first of `settings` that `saved`, read from `path`, does not share. */
int checkpoint_match(const char *path, json_object *saved, json_object *settings,
                     struct error *error);

#endif
