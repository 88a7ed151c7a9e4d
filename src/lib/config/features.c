#include "lib/config/features.h"

#include <ctype.h>
#include <string.h>

#include "lib/base/text.h"
#include "lib/base/units.h"

#define FEATURE_MAX 256

static bool next_item(const char **list, const char *separators, char item[FEATURE_MAX])
{
    if (!*list || !*(*list += strspn(*list, separators)))
        return false;
    size_t length = strcspn(*list, separators);
    text_put(item, FEATURE_MAX, "%.*s", (int)length, *list);
    *list += length;
    return true;
}

void features_of_card(char *features, size_t size, const char *model, int memory_mib)
{
    char word[FEATURE_MAX];
    features[0] = '\0';
    if (!*model)
        return;
    while (next_item(&model, " ", word)) {
        if (text_list_has("NVIDIA,GeForce,Tesla", word))
            continue;
        for (const char *letter = word; *letter; letter++)
            if (isalnum((unsigned char)*letter))
                text_append(features, size, "%c", tolower((unsigned char)*letter));
    }
    text_append(features, size, "%s" FEATURE_VRAM_FORMAT, *features ? "," : "",
                nearest_gibibytes(memory_mib));
}

void features_add(char *features, size_t size, const char *additions, const char *excluded)
{
    char feature[FEATURE_MAX];
    while (next_item(&additions, ",", feature))
        if (!text_list_has(features, feature) && !text_list_has(excluded, feature))
            text_append(features, size, "%s%s", *features ? "," : "", feature);
}

bool features_equal(const char *left, const char *right)
{
    char difference[FEATURE_MAX] = "";
    features_add(difference, sizeof difference, left, right);
    features_add(difference, sizeof difference, right, left);
    return !*difference;
}

void features_merge(char *merged, size_t size, const char *update, const char *current,
                    const char *available)
{
    bool complete = text_list_has(update, FEATURE_POWER_ON) ||
                    text_list_has(update, FEATURE_POWER_OFF) ||
                    text_list_has(update, FEATURE_POWER_WAKING);
    merged[0] = '\0';
    char feature[FEATURE_MAX];
    while (!complete && next_item(&current, ",", feature))
        if (text_list_has(available, feature))
            features_add(merged, size, feature, NULL);
    features_add(merged, size, update, NULL);
}
