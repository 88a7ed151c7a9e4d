/* The loop that trains a model: epochs of steps, with progress, checkpoints and resuming. */
#ifndef EROS_KG_TRAINING_H
#define EROS_KG_TRAINING_H

#include "kg/checkpoint.h"

struct training {
    struct checkpoint *checkpoint;
    struct checkpoint_contents contents; /* must include `losses` */
    int epochs;
    int64_t epoch_steps;
    int most_steps; /* if not 0, training may end within an epoch */
    /* On the device: running sums, to which a step adds the loss of each of its examples. */
    const struct tensor *losses;
    void *trainer;
    /* Queues one step without waiting for it. Returns how many examples it took, or -1. With
     * ERROR_STOPPED it must have left the tensors as they were, and they are saved. */
    int (*step)(void *trainer, int64_t step, struct error *error);
    /* Set by a `step` that has applied later steps to the tensors too: nothing may be saved yet. */
    bool tensors_ahead;

    /* The position, which a checkpoint restores. */
    int64_t steps_done, epoch_examples;
    double seconds;
    json_object *epoch_losses; /* the mean of each finished epoch */
};

void training_free(struct training *training);

/* 1 if it resumed from a checkpoint, 0 if the tensors still need their first values, or -1. */
int training_resume(struct training *training, struct error *error);

int64_t training_total_steps(const struct training *training);

/* The share of its highest learning rate that a step takes: it rises for a twentieth, then falls.
 */
double training_pace(const struct training *training, int64_t step);

int training_run(struct training *training, struct error *error);

/* For a loss or a gradient that is not finite after so many steps. Returns -1. */
int training_fail_diverged(int64_t steps, struct error *error);

/* For a SIGTERM that comes after the last step. */
int training_save(struct training *training, struct error *error);

/* Adds train_seconds, epoch_losses, peak_device_bytes and settings. */
void training_record(const struct training *training, json_object *metrics);

#endif
