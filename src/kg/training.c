#include "kg/training.h"

#include <math.h>

#include "kg/command.h"
#include "kg/compute.h"
#include "kg/memory.h"
#include "kg/progress.h"
#include "lib/base/clock.h"
#include "lib/base/log.h"

void training_free(struct training *training)
{
    json_object_put(training->epoch_losses);
    training->epoch_losses = NULL;
}

int64_t training_total_steps(const struct training *training)
{
    int64_t steps = training->epochs * training->epoch_steps;
    return training->most_steps && training->most_steps < steps ? training->most_steps : steps;
}

double training_pace(const struct training *training, int64_t step)
{
    double steps = (double)training_total_steps(training);
    return fmin(20 * (double)(step + 1) / steps, 1 - (double)step / steps);
}

int training_resume(struct training *training, struct error *error)
{
    AUTO_JSON json_object *position = NULL;
    if (compute_check(training->contents.device, error) < 0 ||
        checkpoint_restore(training->checkpoint, &training->contents, &position, error) < 0)
        return -1;
    if (!position) {
        training->epoch_losses = json_object_new_array();
        return 0;
    }
    training->steps_done = json_integer(position, "steps");
    training->epoch_examples = json_integer(position, "epoch_examples");
    training->seconds = json_real(position, "seconds");
    training->epoch_losses = json_object_get(json_child(position, "epoch_losses"));
    if (training->steps_done < 0 || training->steps_done > training_total_steps(training) ||
        !json_object_is_type(training->epoch_losses, json_type_array))
        return fail(error, "the checkpoint in %s has a damaged position",
                    training->checkpoint->folder);
    log_line("resuming from the checkpoint at step %lld of %lld", (long long)training->steps_done,
             (long long)training_total_steps(training));
    return 1;
}

int training_save(struct training *training, struct error *error)
{
    AUTO_JSON json_object *position = json_object_new_object();
    json_set_integer(position, "steps", training->steps_done);
    json_set_integer(position, "epoch_examples", training->epoch_examples);
    json_set_real(position, "seconds", training->seconds);
    json_set(position, "epoch_losses", json_object_get(training->epoch_losses));
    return checkpoint_save(training->checkpoint, &training->contents, position, error);
}

int training_fail_diverged(int64_t steps, struct error *error)
{
    return fail(error, "training diverged by step %lld; try a lower --lr", (long long)steps);
}

/* The mean over the epoch so far. Waits for the device. */
static int fetch_loss(const struct training *training, double *loss, struct error *error)
{
    size_t count = tensor_count(training->losses);
    AUTO_FREE float *sums = NEW(float, count, error);
    if (!sums)
        return -1;
    device_download(training->contents.device, sums, training->losses->data, count * sizeof *sums);
    *loss = 0;
    for (size_t i = 0; i < count; i++)
        *loss += sums[i] / (double)training->epoch_examples;
    if (compute_check(training->contents.device, error) < 0)
        return -1;
    if (!isfinite(*loss))
        return training_fail_diverged(training->steps_done, error);
    return 0;
}

static void end_epoch(struct training *training, double loss)
{
    json_append(training->epoch_losses, json_object_new_double(loss));
    device_zero(training->contents.device, training->losses->data,
                tensor_count(training->losses) * sizeof(float));
    training->epoch_examples = 0;
}

int training_run(struct training *training, struct error *error)
{
    struct progress progress = progress_start(training->steps_done, training_total_steps(training));
    double counted_until = clock_seconds();
    while (training->steps_done < training_total_steps(training)) {
        int epoch = (int)(training->steps_done / training->epoch_steps) + 1;
        int examples = training->step(training->trainer, training->steps_done, error);
        if (examples < 0 && error->code == ERROR_STOPPED) {
            training->seconds += clock_seconds() - counted_until;
            training_save(training, error); /* which gives ERROR_STOPPED too, or a worse error */
        }
        if (examples < 0)
            return -1;
        training->epoch_examples += examples;
        bool epoch_ended = ++training->steps_done % training->epoch_steps == 0;
        bool report =
            progress_due(&progress) || training->steps_done == training_total_steps(training);
        bool save = !training->tensors_ahead && checkpoint_due(training->checkpoint);
        if (!epoch_ended && !report && !save)
            continue;

        double loss;
        if (fetch_loss(training, &loss, error) < 0)
            return -1;
        training->seconds += clock_seconds() - counted_until;
        if (report)
            progress_report(&progress, training->steps_done, "epoch %d of %d, loss %.4f", epoch,
                            training->epochs, loss);
        if (epoch_ended)
            end_epoch(training, loss);
        if (save && training_save(training, error) < 0)
            return -1;
        counted_until = clock_seconds();
    }
    return 0;
}

void training_record(const struct training *training, json_object *metrics)
{
    json_set_real(metrics, "train_seconds", training->seconds);
    json_set_integer(metrics, "peak_device_bytes",
                     (int64_t)device_peak_bytes(training->contents.device));
    json_set(metrics, "settings", json_object_get(training->contents.settings));
    json_set(metrics, "epoch_losses", json_object_get(training->epoch_losses));
}
