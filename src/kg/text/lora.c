#include "kg/text/lora.h"

#include <math.h>
#include <string.h>

#include "lib/base/text.h"

static const char *target_name(int index)
{
    return projection_of(&(struct decoder_config){0}, index).name;
}

static int choose_target(struct lora_settings *settings, const char *name, struct error *error)
{
    bool known = false;
    char names[128] = "";
    for (int i = 0; i < PROJECTION_COUNT; i++) {
        if (text_equal(name, target_name(i)) || text_equal(name, "all-linear"))
            known = settings->targets[i] = true;
        TEXT_APPEND(names, "%s, ", target_name(i));
    }
    return known ? 0 : fail(error, "the target \"%s\" is not one of %sall-linear", name, names);
}

int lora_choose_targets(struct lora_settings *settings, const char *list, struct error *error)
{
    AUTO_FREE char *copy = text_format("%s", list);
    if (!copy)
        return fail_memory(error);
    for (char *rest = copy; rest;)
        if (choose_target(settings, strsep(&rest, ","), error) < 0)
            return -1;
    return 0;
}

json_object *lora_describe(const struct lora_settings *settings, const char *base_model)
{
    json_object *json = json_object_new_object();
    json_set_text(json, "peft_type", "LORA");
    json_set_text(json, "task_type", "CAUSAL_LM");
    json_set_text(json, "base_model_name_or_path", base_model);
    json_set_integer(json, "r", settings->rank);
    json_set_real(json, "lora_alpha", settings->alpha);
    json_object *targets = json_add_array(json, "target_modules");
    for (int i = 0; i < PROJECTION_COUNT; i++)
        if (settings->targets[i])
            json_append(targets, json_object_new_string(target_name(i)));
    return json;
}

int lora_read_description(struct lora_settings *settings, json_object *description,
                          struct error *error)
{
    static const char *const refused[] = {"use_dora", "use_rslora", "lora_bias", "alpha_pattern"};
    for (size_t i = 0; i < COUNT_OF(refused); i++) {
        json_object *value = json_child(description, refused[i]);
        if (json_object_is_type(value, json_type_object) ? json_object_object_length(value) > 0
                                                         : json_object_get_boolean(value))
            return fail(error, "%s is not supported", refused[i]);
    }
    int64_t rank = json_integer(description, "r");
    *settings = (struct lora_settings){(int)rank, .alpha = json_real(description, "lora_alpha")};
    if (rank < 1 || rank > LORA_LARGEST_RANK || !(settings->alpha > 0) || isinf(settings->alpha))
        return fail(error, "r must be a whole number from 1 to %d, and lora_alpha a number above 0",
                    LORA_LARGEST_RANK);
    json_object *targets = json_child(description, "target_modules");
    JSON_FOREACH (target, targets)
        if (choose_target(settings, json_object_get_string(target), error) < 0)
            return -1;
    return json_count(targets) ? 0 : fail(error, "target_modules must be a list of names");
}

static bool adapts(const struct lora *lora, int projection, enum stack stack)
{
    return lora->settings.rank && lora->settings.targets[projection] &&
           lora->projections[projection].stack == stack;
}

bool lora_adapts(const struct lora *lora, enum stack stack)
{
    for (int i = 0; i < PROJECTION_COUNT; i++)
        if (adapts(lora, i, stack))
            return true;
    return false;
}

static size_t add_matrix(struct parameters *parameters, int layer, struct projection part,
                         char letter, int rank)
{
    char name[96];
    TEXT_PUT(name, "base_model.model.model.layers.%d.%s.%s.lora_%c.weight", layer, part.block,
             part.name, letter);
    /* A starts with the variance that PEFT gives it, and B at zero. */
    return letter == 'A'
               ? parameters_add(parameters, name, rank, part.columns, 1 / sqrt(3.0 * part.columns))
               : parameters_add(parameters, name, part.rows, rank, 0);
}

void lora_create(struct lora *lora, const struct lora_settings *settings, struct device *device,
                 const struct decoder_config *config, struct parameters *parameters, int tokens)
{
    lora->settings = *settings;
    lora->device = device;
    lora->parameters = parameters;
    lora->narrow = DEVICE_NEW(device, float, (size_t)tokens * settings->rank);
    for (int i = 0; i < PROJECTION_COUNT; i++) {
        struct projection part = lora->projections[i] = projection_of(config, i);
        for (int layer = 0; adapts(lora, i, part.stack) && layer < config->layers; layer++) {
            lora->offsets[layer][i].a = add_matrix(parameters, layer, part, 'A', settings->rank);
            lora->offsets[layer][i].b = add_matrix(parameters, layer, part, 'B', settings->rank);
        }
    }
}

static float scale_of(const struct lora *lora)
{
    return (float)(lora->settings.alpha / lora->settings.rank);
}

static void narrow_input(const struct lora *lora, struct lora_site site, int projection)
{
    const float *a = lora->parameters->values + lora->offsets[site.layer][projection].a;
    op_matmul(lora->device,
              &(struct matmul){site.input, a, lora->narrow, site.rows, lora->settings.rank,
                               lora->projections[projection].columns, .transpose_b = true,
                               .scale = scale_of(lora)});
}

void lora_forward(const struct lora *lora, struct lora_site site, float *output)
{
    for (int i = 0; i < PROJECTION_COUNT; i++) {
        if (!adapts(lora, i, site.stack))
            continue;
        struct projection part = lora->projections[i];
        const float *b = lora->parameters->values + lora->offsets[site.layer][i].b;
        narrow_input(lora, site, i);
        op_matmul(lora->device,
                  &(struct matmul){lora->narrow, b, output + part.first, site.rows, part.rows,
                                   lora->settings.rank, .transpose_b = true, .accumulate = true,
                                   .c_stride = site.outputs});
    }
}

void lora_backward(const struct lora *lora, struct lora_site site, const float *d_output,
                   float *d_input)
{
    float *values = lora->parameters->values, *gradients = lora->parameters->gradients;
    int rank = lora->settings.rank;
    for (int i = 0; i < PROJECTION_COUNT; i++) {
        if (!adapts(lora, i, site.stack))
            continue;
        struct projection part = lora->projections[i];
        size_t a = lora->offsets[site.layer][i].a, b = lora->offsets[site.layer][i].b;
        narrow_input(lora, site, i);
        op_matmul(lora->device, &(struct matmul){d_output + part.first, lora->narrow, gradients + b,
                                                 part.rows, rank, site.rows, .transpose_a = true,
                                                 .accumulate = true, .a_stride = site.outputs});
        /* From here `narrow` holds the gradient of input * transpose(A). */
        op_matmul(lora->device,
                  &(struct matmul){d_output + part.first, values + b, lora->narrow, site.rows, rank,
                                   part.rows, .scale = scale_of(lora), .a_stride = site.outputs});
        op_matmul(lora->device,
                  &(struct matmul){lora->narrow, site.input, gradients + a, rank, part.columns,
                                   site.rows, .transpose_a = true, .accumulate = true});
        op_matmul(lora->device, &(struct matmul){lora->narrow, values + a, d_input, site.rows,
                                                 part.columns, rank, .accumulate = true});
    }
}
