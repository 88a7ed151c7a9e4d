/*
 * One node's copy of the parameters and of Adam's moments, when several nodes train together.
 *
 * The agreed state is what Adam makes of every node's gradients, taken in the order of their steps.
 * Each node computes it for itself from the same numbers, so no state has to travel. It is kept on
 * the host, and so costs a card no memory.
 *
 * A node cannot wait for the newest gradients of the others. It guesses that they equal its own,
 * takes their steps with those, and computes at that state. Guessing zero would let every node
 * correct the same error, and their sum would overshoot. When the true gradients come, the node
 * returns to the agreed state and takes the same steps again with them.
 *
 * A run of several steps travels as the sum of its clipped gradients, in BF16. That sum is the
 * gradient of the run's middle step, and the other steps get zero. Adam's mean then receives the
 * same total. So does its variance, as far as the gradients are independent; spreading the sum
 * evenly would shrink the variance by the run's length, and raise the learning rate with it.
 */
#ifndef EROS_KG_TEXT_TRAINING_REPLICA_H
#define EROS_KG_TEXT_TRAINING_REPLICA_H

#include "kg/parameters.h"
#include "kg/training.h"

/* Zeroed, it holds nothing to free. */
struct replica {
    const struct parameters *parameters;
    const struct training *training; /* for the device and the learning rate's schedule */
    double rate;
    float *agreed; /* the values, the means, then the variances */
    bool guessing; /* the device's state differs from it */
    float *gradient, *sum;
};

/* The device's present state becomes the agreed one. */
int replica_open(struct replica *replica, const struct parameters *parameters,
                 const struct training *training, double rate, struct error *error);
void replica_free(struct replica *replica);

size_t replica_state_bytes(const struct replica *replica);
size_t replica_gradient_bytes(const struct replica *replica);

/* Makes the device's state the agreed one. */
void replica_agree(struct replica *replica);
/* Returns the device to the agreed state. */
void replica_restore(struct replica *replica);
/* Takes replica_state_bytes() from another node as the agreed state, unless they are damaged. */
int replica_adopt(struct replica *replica, const float *state, struct error *error);

/* Takes a run's steps on the device. A NULL `gradient` leaves them to the momentum. */
void replica_replay(struct replica *replica, int64_t first, int steps, const uint16_t *gradient,
                    float scale);

/* Adds the device's gradient to the sum of this node's run. False if it is not finite. */
bool replica_collect(struct replica *replica);
/* Steps with that gradient, `times` over, for the next step of the run to start from. */
void replica_step(struct replica *replica, int64_t step, int times);
/* Ends the run, and returns its gradient for the caller to free. */
uint16_t *replica_finish_run(struct replica *replica, struct error *error);

/* Whether `steps` clipped gradients could have this sum. NaN and infinity cannot. */
bool replica_is_plausible(const struct replica *replica, const uint16_t *gradient, int steps);

#endif
