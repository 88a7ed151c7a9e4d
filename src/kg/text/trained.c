#include "kg/text/trained.h"

#include <string.h>

#include "kg/memory.h"
#include "kg/text/adapter.h"
#include "lib/base/text.h"

_Static_assert((int)PROMPT_NEWEST == TEXT_MODEL_VERSION, "each prompt is a format version");

void trained_describe(const struct text_branch *branch, json_object *settings)
{
    json_set_text(settings, "base", branch->base_digest);
    json_set_text(settings, "graph", branch->graph ? branch->graph->identity.model : "none");
    json_set_text(settings, "entity-text",
                  branch->options.entity_text.path ? branch->prompts.digest : "none");
    json_set_text(json_child(settings, "reading"), "entity-columns",
                  branch->options.entity_text.columns);
    json_set_integer(settings, "entity-tokens", branch->options.entity_tokens);
    json_set_integer(settings, "bits", branch->options.bits);
    json_set_integer(settings, "rank", branch->network->plan.lora.rank);
}

/* What is not an adapter: the head, the graph's projection and the mix. */
static struct tensor *own_tensors(const struct text_branch *branch, size_t *count,
                                  struct error *error)
{
    const struct network *network = branch->network;
    *count = network->parameters.count - network->adapter_count + 1;
    struct tensor *tensors = NEW(struct tensor, *count, error);
    if (!tensors)
        return NULL;
    memcpy(tensors, network->parameters.tensors + network->adapter_count,
           (*count - 1) * sizeof *tensors);
    tensors[*count - 1] = branch->mix;
    return tensors;
}

int trained_save(const struct text_branch *branch, const char *folder, json_object *settings,
                 struct error *error)
{
    struct model_contents contents = {"text", &branch->labels, settings, .device = branch->device,
                                      .version = branch->version};
    AUTO_FREE struct tensor *tensors = own_tensors(branch, &contents.count, error);
    contents.tensors = tensors;
    device_upload(branch->device, branch->mix.data, branch->mix_weights,
                  branch->mix.rows * sizeof(float));
    if (!tensors || model_folder_save(folder, &contents, error) < 0)
        return -1;
    return adapter_save(branch->network, folder, branch->options.base, error);
}

static int adopt_settings(struct text_branch *branch, const char *folder, struct error *error)
{
    struct text_options *options = &branch->options;
    options->entity_tokens = (int)json_integer(branch->settings, "entity-tokens");
    if (!options->bits)
        options->bits = (int)json_integer(branch->settings, "bits");
    if (options->entity_tokens < 1 || options->entity_tokens > BATCH_MOST_TOKENS)
        return fail(error, "%s was not written by 'text train'", folder);
    if (text_equal(json_text(branch->settings, "entity-text"), "none"))
        options->entity_text.path = NULL; /* it read labels, whatever names the table shows */
    else if (!options->entity_text.path)
        return fail_usage(error, "%s was trained on texts, so it needs --entity-text FILE", folder);
    if (!options->entity_text.columns)
        options->entity_text.columns = dataset_recorded(branch->settings, "entity-columns");
    return 0;
}

static int check_graph(const struct text_branch *branch, const char *folder, struct error *error)
{
    const char *trained_with = json_text(branch->settings, "graph");
    if (text_equal(trained_with, branch->graph ? branch->graph->identity.model : "none"))
        return 0;
    if (!branch->graph)
        return fail_usage(error, "%s was trained with a graph model, so it needs --graph DIR",
                          folder);
    return fail(error, "%s was trained with %s graph model", folder,
                text_equal(trained_with, "none") ? "no" : "another");
}

static int load_parameters(struct text_branch *branch, const char *folder,
                           const struct safetensors *file, struct error *error)
{
    if (!text_equal(json_text(branch->settings, "base"), branch->base_digest))
        return fail(
            error,
            "%s was trained on other weights, config.json or tokenizer.json than those in %s",
            folder, branch->options.base);
    size_t count;
    AUTO_FREE struct tensor *tensors = own_tensors(branch, &count, error);
    if (!tensors || safetensors_load(file, branch->device, tensors, count, error) < 0)
        return -1;
    device_download(branch->device, branch->mix_weights, branch->mix.data,
                    branch->mix.rows * sizeof(float));
    return adapter_load(branch->network, folder, error);
}

int trained_load(struct text_branch *branch, const char *folder, const struct graph_access *access,
                 struct error *error)
{
    struct lora_settings lora = {0};
    AUTO_SAFETENSORS struct safetensors *file =
        model_folder_open(folder, "text", &branch->labels, &branch->settings, error);
    if (!file)
        return -1;
    branch->version = model_folder_version(file);
    if (adopt_settings(branch, folder, error) < 0 ||
        (json_integer(branch->settings, "rank") &&
         adapter_read_settings(&lora, folder, error) < 0) ||
        text_branch_open(branch, access, error) < 0 || check_graph(branch, folder, error) < 0 ||
        text_branch_start(branch, &lora, false, error) < 0)
        return -1;
    return load_parameters(branch, folder, file, error);
}
