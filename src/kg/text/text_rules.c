#include "kg/text/text_rules.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <string.h>
#include <sys/param.h>

#include "kg/memory.h"
#include "kg/unicode.h"
#include "lib/base/text.h"

/* Each is far more than any tokenizer needs. */
enum {
    MOST_RULES = 64,           /* bounds the recursion through the chain */
    MOST_GROWTH = 256,         /* bytes that all rules together pass on, for a byte of the text */
    MOST_STEPS = 100,          /* that a pattern takes to find a match, for a byte of the piece */
    SHORT_TEXT = 16,           /* a text counts as this much longer */
    MOST_MATCH_KIB = 64 << 10, /* of memory, for a pattern to step back in */
    MOST_ADDED_BYTES = 1024,   /* in an added token */
};

/* GPT-2's rule for words, which the ByteLevel step implies. */
static const char byte_level_words[] =
    "'s|'t|'re|'ve|'m|'ll|'d| ?\\p{L}+| ?\\p{N}+| ?[^\\s\\p{L}\\p{N}]+|\\s+(?!\\S)|\\s+";

struct sink {
    const struct bpe *bpe;
    struct tokens *tokens;
    size_t bytes_left;
    struct error *error;
};

/* `first` says that the piece starts the whole text. */
typedef int apply_rule(const struct rule *rule, const char *piece, bool first, struct sink *sink);

struct rule {
    apply_rule *apply; /* NULL ends the chain */
    const char *text, *replacement;
    bool unless_present, first_only;
    utf8proc_option_t form;
    pcre2_code *pattern;
    json_object *added; /* sorted by content */
};

static int check_growth(const struct sink *sink, size_t size)
{
    if (size > sink->bytes_left)
        return fail(sink->error, "the tokenizer's rules make over %d bytes of each in this text",
                    MOST_GROWTH);
    return 0;
}

static int pass_on(const struct rule *rule, const char *piece, bool first, struct sink *sink)
{
    if (!piece)
        return fail_memory(sink->error);
    if (!*piece)
        return 0;
    size_t size = strlen(piece);
    if (check_growth(sink, size) < 0)
        return -1;
    sink->bytes_left -= size;
    if (!rule->apply)
        return bpe_encode(sink->bpe, piece, sink->tokens, sink->error);
    return rule->apply(rule, piece, first, sink);
}

static int pass_on_part(const struct rule *rule, const char *piece, size_t start, size_t end,
                        bool first, struct sink *sink)
{
    AUTO_FREE char *part = text_format("%.*s", (int)(end - start), piece + start);
    return pass_on(rule, part, first && start == 0, sink);
}

static const char *content_at(const json_object *added, size_t index)
{
    return json_text(json_at(added, index), "content");
}

/* The first of the tokens from `low` to `high` whose byte at `depth` is `byte` or more. */
static size_t first_from(const json_object *added, size_t low, size_t high, size_t depth, int byte)
{
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if ((unsigned char)content_at(added, middle)[depth] < byte)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Narrows the sorted tokens, a byte at a time, to those that start as the text does. */
static json_object *longest_added_token(const json_object *added, const char *text, size_t *size)
{
    json_object *longest = NULL;
    size_t low = 0, high = json_count(added);
    for (size_t depth = 0; low < high && text[depth]; depth++) {
        low = first_from(added, low, high, depth, (unsigned char)text[depth]);
        high = first_from(added, low, high, depth, (unsigned char)text[depth] + 1);
        if (low < high && !content_at(added, low)[depth + 1]) {
            *size = depth + 1;
            longest = json_at(added, low);
        }
    }
    return longest;
}

static int take_added_tokens(const struct rule *rule, const char *piece, bool first,
                             struct sink *sink)
{
    size_t start = 0, at = 0, size = 0;
    while (piece[at]) {
        json_object *token = longest_added_token(rule->added, piece + at, &size);
        if (!token) {
            at++;
            continue;
        }
        if (pass_on_part(rule + 1, piece, start, at, first, sink) < 0 ||
            tokens_add(sink->tokens, (int32_t)json_integer(token, "id"), sink->error) < 0)
            return -1;
        start = at += size;
    }
    return pass_on_part(rule + 1, piece, start, at, first, sink);
}

static void release_match(pcre2_match_data **match)
{
    pcre2_match_data_free(*match);
}

static void release_limits(pcre2_match_context **limits)
{
    pcre2_match_context_free(*limits);
}

/* Every match becomes a piece, and so does the text between matches. */
static int cut(const struct rule *rule, const char *piece, bool first, struct sink *sink)
{
    AUTO(release_match) pcre2_match_data *match = pcre2_match_data_create(1, NULL);
    AUTO(release_limits) pcre2_match_context *limits = pcre2_match_context_create(NULL);
    if (!match || !limits)
        return fail_memory(sink->error);
    const PCRE2_SIZE *span = pcre2_get_ovector_pointer(match);
    size_t size = strlen(piece), start = 0;
    pcre2_set_match_limit(limits, (uint32_t)MIN(MOST_STEPS * (size + SHORT_TEXT), 10000000));
    pcre2_set_heap_limit(limits, MOST_MATCH_KIB);
    int found;
    while ((found = pcre2_match(rule->pattern, (PCRE2_SPTR)piece, size, start,
                                PCRE2_NOTEMPTY | PCRE2_NO_UTF_CHECK, match, limits)) >= 0) {
        if (pass_on_part(rule + 1, piece, start, span[0], first, sink) < 0 ||
            pass_on_part(rule + 1, piece, span[0], span[1], first, sink) < 0)
            return -1;
        start = span[1];
    }
    if (found != PCRE2_ERROR_NOMATCH)
        return fail(sink->error, "the tokenizer's pattern is too costly for this text");
    return pass_on_part(rule + 1, piece, start, size, first, sink);
}

static int replace(const struct rule *rule, const char *piece, bool first, struct sink *sink)
{
    size_t old_size = strlen(rule->text), size = strlen(piece);
    for (const char *at = piece; (at = strstr(at, rule->text)); at += old_size)
        size += strlen(rule->replacement) - old_size;
    if (check_growth(sink, size) < 0)
        return -1;
    AUTO_FREE char *result = NEW(char, size + 1, sink->error);
    for (char *end = result; result && *piece;) {
        if (strncmp(piece, rule->text, old_size) == 0) {
            end = stpcpy(end, rule->replacement);
            piece += old_size;
        } else {
            *end++ = *piece++;
        }
    }
    return pass_on(rule + 1, result, first, sink);
}

static int prepend(const struct rule *rule, const char *piece, bool first, struct sink *sink)
{
    if ((rule->unless_present && text_after(piece, rule->text)) || (rule->first_only && !first))
        return pass_on(rule + 1, piece, first, sink);
    AUTO_FREE char *result = text_format("%s%s", rule->text, piece);
    return pass_on(rule + 1, result, first, sink);
}

static int normalize(const struct rule *rule, const char *piece, bool first, struct sink *sink)
{
    AUTO_FREE char *result = unicode_normalise(piece, strlen(piece), rule->form, sink->error);
    return result ? pass_on(rule + 1, result, first, sink) : -1;
}

/* Visible Latin-1 bytes stand for themselves; the others take U+0100 and up, in order. */
static int32_t visible_character(unsigned char byte)
{
    if (byte <= ' ')
        return 0x100 + byte;
    if (byte >= 0x7F && byte <= 0xA0)
        return 0x121 + byte - 0x7F;
    return byte == 0xAD ? 0x143 : byte;
}

static int spell_bytes(const struct rule *rule, const char *piece, bool first, struct sink *sink)
{
    AUTO_FREE utf8proc_uint8_t *result = memory_new(strlen(piece) + 1, 2, sink->error);
    for (utf8proc_uint8_t *end = result; result && *piece; piece++)
        end += utf8proc_encode_char(visible_character(*piece), end);
    return pass_on(rule + 1, (const char *)result, first, sink);
}

struct builder {
    struct rule *rules;
    size_t count;
    struct error *error;
};

static void add(struct builder *builder, struct rule rule)
{
    builder->rules[builder->count++] = rule;
}

/* PCRE2's \s takes in U+180E; the patterns of tokenizers mean Unicode's White_Space. */
static char *with_unicode_spaces(const char *pattern, struct error *error)
{
    char *result = memory_new(strlen(pattern) + 1, sizeof "p{White_Space}", error);
    bool escaped = false;
    for (char *end = result; result && *pattern; pattern++) {
        if (escaped && (*pattern == 's' || *pattern == 'S'))
            end = stpcpy(end, *pattern == 's' ? "p{White_Space}" : "P{White_Space}");
        else
            *end++ = *pattern;
        escaped = !escaped && *pattern == '\\';
    }
    return result;
}

static int add_cut(struct builder *builder, const char *pattern)
{
    AUTO_FREE char *exact = with_unicode_spaces(pattern, builder->error);
    if (!exact)
        return -1;
    int code;
    PCRE2_SIZE at;
    pcre2_code *compiled =
        pcre2_compile((PCRE2_SPTR)exact, PCRE2_ZERO_TERMINATED,
                      PCRE2_UTF | PCRE2_UCP | PCRE2_NEVER_BACKSLASH_C, &code, &at, NULL);
    if (!compiled)
        return fail(builder->error, "the pattern %s is not valid", pattern);
    add(builder, (struct rule){.apply = cut, .pattern = compiled});
    return 0;
}

static int compare_contents(const void *left, const void *right)
{
    return strcmp(json_text(*(json_object *const *)left, "content"),
                  json_text(*(json_object *const *)right, "content"));
}

/* Special tokens are left out, so that a user's text can never spell one. */
static int add_added_tokens(struct builder *builder, json_object *tokens, bool normalized)
{
    json_object *chosen = json_object_new_array();
    add(builder, (struct rule){.apply = take_added_tokens, .added = chosen});
    JSON_FOREACH (token, tokens) {
        if (json_flag(token, "special") || json_flag(token, "normalized") != normalized)
            continue;
        static const char *const refused[] = {"lstrip", "rstrip", "single_word"};
        for (size_t i = 0; i < COUNT_OF(refused); i++)
            if (json_flag(token, refused[i]))
                return fail(builder->error, "the option %s of added token %s is not supported",
                            refused[i], json_text(token, "content"));
        if (strlen(json_text(token, "content")) > MOST_ADDED_BYTES)
            return fail(builder->error, "an added token is longer than the limit of %d bytes",
                        MOST_ADDED_BYTES);
        if (!json_append(chosen, json_object_get(token)))
            return fail_memory(builder->error);
    }
    if (chosen)
        json_object_array_sort(chosen, compare_contents);
    return 0;
}

/* Whether a flag is on that files of older versions leave out. */
static bool flag_on_by_default(json_object *step, const char *key)
{
    return !json_child(step, key) || json_flag(step, key);
}

static int add_metaspace(struct builder *builder, json_object *step)
{
    const char *mark = json_text(step, "replacement"), *scheme = json_text(step, "prepend_scheme");
    add(builder, (struct rule){.apply = replace, .text = " ", .replacement = mark});
    if (!text_equal(scheme, "never") && flag_on_by_default(step, "add_prefix_space"))
        add(builder, (struct rule){.apply = prepend,
                                   .text = mark,
                                   .unless_present = true,
                                   .first_only = text_equal(scheme, "first")});
    if (!flag_on_by_default(step, "split"))
        return 0;
    AUTO_FREE char *words = text_format("\\Q%s\\E[^\\Q%s\\E]*", mark, mark);
    return words ? add_cut(builder, words) : fail_memory(builder->error);
}

static int add_byte_level(struct builder *builder, json_object *step)
{
    if (json_flag(step, "add_prefix_space"))
        add(builder, (struct rule){.apply = prepend, .text = " ", .unless_present = true});
    if (flag_on_by_default(step, "use_regex") && add_cut(builder, byte_level_words) < 0)
        return -1;
    add(builder, (struct rule){.apply = spell_bytes});
    return 0;
}

static int add_split(struct builder *builder, json_object *step)
{
    const char *pattern = json_text(json_child(step, "pattern"), "Regex");
    if (!*pattern || !text_equal(json_text(step, "behavior"), "Isolated"))
        return fail(builder->error,
                    "Split is supported only with a Regex and the behavior Isolated");
    return add_cut(builder, pattern);
}

static int add_replace(struct builder *builder, json_object *step)
{
    const char *text = json_text(json_child(step, "pattern"), "String");
    if (!*text)
        return fail(builder->error, "Replace is supported only with a String pattern");
    add(builder,
        (struct rule){.apply = replace, .text = text, .replacement = json_text(step, "content")});
    return 0;
}

/* Adds a normalizer or a pre-tokenizer. `members` is the key under which a Sequence lists more. */
static int add_step(struct builder *builder, json_object *step, const char *members)
{
    const char *type = json_text(step, "type");
    if (!step)
        return 0;
    /* Room for this step's three rules at most, the added tokens and the end. */
    if (builder->count + 5 > MOST_RULES)
        return fail(builder->error, "more than %d text rules", MOST_RULES - 5);
    if (text_equal(type, "Sequence")) {
        JSON_FOREACH (member, json_child(step, members))
            if (add_step(builder, member, members) < 0)
                return -1;
        return 0;
    }
    if (text_equal(type, "Metaspace"))
        return add_metaspace(builder, step);
    if (text_equal(type, "ByteLevel"))
        return add_byte_level(builder, step);
    if (text_equal(type, "Split"))
        return add_split(builder, step);
    if (text_equal(type, "Replace"))
        return add_replace(builder, step);
    if (text_equal(type, "Digits"))
        return add_cut(builder, json_flag(step, "individual_digits") ? "\\p{N}" : "\\p{N}+");
    if (text_equal(type, "Prepend")) {
        add(builder, (struct rule){.apply = prepend, .text = json_text(step, "prepend")});
        return 0;
    }
    if (!text_list_has("NFC,NFD,NFKC,NFKD", type))
        return fail(builder->error, "\"%s\" is not among the supported %s", type, members);
    utf8proc_option_t form = strchr(type, 'C') ? UTF8PROC_COMPOSE : UTF8PROC_DECOMPOSE;
    add(builder, (struct rule){.apply = normalize,
                               .form = strchr(type, 'K') ? form | UTF8PROC_COMPAT : form});
    return 0;
}

/* A normalized token is looked for in normalized text, so it must be normalized itself. That is
 * left undone, and refused where it would matter. */
static int check_normalized_tokens(const struct builder *builder, json_object *tokenizer)
{
    json_object *token = json_at(builder->rules[builder->count - 1].added, 0);
    if (token && json_child(tokenizer, "normalizer"))
        return fail(builder->error, "the normalized added token %s is not supported",
                    json_text(token, "content"));
    return 0;
}

struct rule *rules_create(json_object *tokenizer, struct error *error)
{
    struct builder builder = {.rules = calloc(MOST_RULES, sizeof(struct rule)), .error = error};
    json_object *added = json_child(tokenizer, "added_tokens");
    if ((builder.rules ? add_added_tokens(&builder, added, false) : fail_memory(error)) == 0 &&
        add_step(&builder, json_child(tokenizer, "normalizer"), "normalizers") == 0 &&
        add_added_tokens(&builder, added, true) == 0 &&
        check_normalized_tokens(&builder, tokenizer) == 0 &&
        add_step(&builder, json_child(tokenizer, "pre_tokenizer"), "pretokenizers") == 0)
        return builder.rules;
    rules_destroy(builder.rules);
    return NULL;
}

void rules_destroy(struct rule *rules)
{
    for (struct rule *rule = rules; rule && rule->apply; rule++) {
        pcre2_code_free(rule->pattern);
        json_object_put(rule->added);
    }
    free(rules);
}

int rules_encode(const struct rule *rules, const struct bpe *bpe, const char *text,
                 struct tokens *tokens, struct error *error)
{
    struct sink sink = {bpe, tokens, MOST_GROWTH * (strlen(text) + SHORT_TEXT), error};
    return pass_on(rules, text, true, &sink);
}
