#include "lib/job/directives.h"

#include <ctype.h>
#include <string.h>

#include "lib/base/path.h"
#include "lib/base/text.h"
#include "lib/base/units.h"
#include "lib/base/words.h"
#include "lib/job/project.h"

#define PREFIX "#EROS"
#define PREFIX_LENGTH (sizeof PREFIX - 1)
#define LINES_READ_MAX 100000 /* slurmctld shows us a script before it checks its size */

static bool is_variant_name(const char *name)
{
    size_t length = 0;
    while (isalnum((unsigned char)name[length]) ||
           (length > 0 && name[length] && strchr("_-.", name[length])))
        length++;
    return length > 0 && length < VARIANT_NAME_MAX && !name[length];
}

static int read_variant(struct directives *directives, const struct words *words,
                        struct error *error)
{
    struct variants *variants = directives->variants;
    const char *name = words->items[1];
    if (!name || name[0] == '-')
        return fail(error, "the variant has no name; write '#EROS variant NAME --nodes=1'");
    if (!is_variant_name(name))
        return fail(error, "'%s' cannot name a variant; use up to %d letters, digits, _, - or .",
                    name, VARIANT_NAME_MAX - 1);
    if (variants_find(variants, name) >= 0)
        return fail(error, "there is already a variant '%s'; give this one another name", name);
    if (variants->count == VARIANTS_MAX)
        return fail(error, "a job may have at most %d variants; remove one", VARIANTS_MAX);

    struct variant *variant = &variants->items[variants->count++];
    TEXT_PUT(variant->name, "%s", name);
    variant->shape = shape_unset();
    for (int at = 2; at < words->count;) {
        struct option_word option;
        words_take_option(words, &at, &option);
        if (shape_set_option(&variant->shape, option.name, option.value, error) < 0)
            return -1;
    }
    if (variant->shape.gpus_per_node == 0 && variant->shape.vram_mib != UNSET)
        return fail(error, "--vram needs a GPU; remove it, or --gpus-per-node=0");
    if (variant->shape.nodes == 1 && shape_names_links(&variant->shape))
        return fail(error, "--min-bandwidth and --max-latency hold between a variant's nodes, but "
                           "this one has a single node; remove them");
    return 0;
}

static bool has_odd_space(const char *word)
{
    while (*word && !odd_space_length(word))
        word++;
    return *word;
}

/* As in "{a,b}" and "{1..3}". */
static bool has_brace_pattern(const char *path)
{
    const char *brace = strchr(path, '{');
    const char *choice = brace ? strpbrk(brace, ",.}") : NULL;
    return choice && *choice != '}' && strchr(choice, '}');
}

/* A file may have such a name, but a mistaken output is found missing only after the job. */
static const char *doubt_about(const char *path)
{
    if (strchr(path, '?') || has_brace_pattern(path))
        return "wildcards are not expanded";
    for (const char *sign = path; (sign = strchr(sign, '%')); sign++)
        if (sign[1] && strchr(isxdigit((unsigned char)sign[2]) ? "jJx" : "jJxAa", sign[1]))
            return "%j and the like are not expanded";
    if (text_equal(path, "="))
        return "only a space follows the keyword";
    if (path[strlen(path) - 1] == '\\')
        return "a backslash does not continue the line";
    return has_odd_space(path) ? "it has a wide or hidden space" : NULL;
}

/* In the form that struct declared_paths describes. */
static int normalise_path(char path[PATH_MAX], const char *typed, struct error *error)
{
    const char *start = "";
    if (*typed == '/')
        start = "/";
    else if (*typed == '~')
        start = "~/";
    if (*typed == '~' && typed[1] && typed[1] != '/')
        return fail(error,
                    "in '%s', ~ can stand only for your own home; write ~/PATH, a full path, "
                    "or ./%s for a file of that name",
                    typed, typed);
    const char *rest = typed + (*typed == '~');
    rest += strspn(rest, "/");
    char normal[PATH_MAX];
    if (!*typed)
        return fail(error, "a path is empty; write . for the whole folder");
    if (!path_normalise(normal, *rest ? rest : ".") || strlen(normal) + 2 >= PATH_MAX)
        return fail(error,
                    strstr(typed, "..")
                        ? "'%.256s' has '..'; give its full path, or one that starts with ~/"
                        : "'%.256s' is too long; name a folder above it",
                    typed);
    if (*start && text_equal(normal, "."))
        text_put(path, PATH_MAX, "%c", *start);
    else
        text_put(path, PATH_MAX, "%s%s", !*start && *normal == '~' ? "./" : start, normal);
    return 0;
}

/* As in .gitignore, a slash anchors a pattern unless it is the last character. */
static int normalise_pattern(char pattern[PATH_MAX], const char *typed, struct error *error)
{
    if (*typed == '!')
        return fail(error,
                    "'%s' cannot take back what another pattern leaves out; make that one "
                    "narrower",
                    typed);
    const char *at_any_depth = text_after(typed, "**/");
    const char *rest = at_any_depth ? at_any_depth : typed;
    const char *slash = strchr(rest, '/');
    bool is_anchored = slash && slash[strspn(slash, "/")];
    if ((at_any_depth && is_anchored) || strstr(rest, "**/"))
        return fail(error,
                    "in '%s', ** cannot stand for several folders; give a name without a "
                    "slash, which matches at any depth, or one * for each folder",
                    typed);
    if (strstr(rest, "$") || has_brace_pattern(rest))
        return fail(error, "variables and braces are not expanded in '%s'; write each pattern out",
                    typed);
    char normal[PATH_MAX];
    if (*rest == '~' && !slash && rest[1])
        TEXT_PUT(normal, "%s", rest);
    else if (normalise_path(normal, rest, error) < 0)
        return -1;
    if (!normal[1] && strchr("./~", *normal))
        return fail(error, "'%s' would leave out everything; name what to leave out", typed);
    text_put(pattern, PATH_MAX, "%s%s", is_anchored && !strchr(normal, '/') ? "./" : "", normal);
    return 0;
}

static int read_path(struct directives *directives, char path[PATH_MAX], const struct words *words,
                     int at, struct error *error)
{
    const char *typed = words->items[at];
    if (normalise_path(path, typed, error) < 0)
        return -1;
    if (strpbrk(typed, "$*") || (words->has_separator[at] && has_brace_pattern(typed)))
        return fail(error, "variables and wildcards are not expanded in '%s'; name the folder%s",
                    typed, strstr(typed, "HOME") ? ", with ~ for your home" : "");
    if (!*directives->warning && doubt_about(typed))
        TEXT_PUT(directives->warning, "the %s '%.128s' is taken as one name: %s", words->items[0],
                 typed, doubt_about(typed));
    return 0;
}

static int read_paths(struct directives *directives, enum path_kind kind, const struct words *words,
                      int line_number, struct error *error)
{
    struct declared_paths *declared = &directives->declared[kind];
    const char *keyword = words->items[0];
    if (words->count < 2)
        return fail(error, "the %s has no path; write '#EROS %s PATH'", keyword, keyword);
    for (int i = 1; i < words->count; i++) {
        char path[PATH_MAX];
        int status = kind == PATHS_EXCLUDE ? normalise_pattern(path, words->items[i], error)
                                           : read_path(directives, path, words, i, error);
        if (status < 0)
            return -1;
        if (words->has_separator[i])
            return fail(error,
                        "'%s' has a comma or semicolon, but only spaces separate paths; write "
                        "'#EROS %s A B', or put quotes around a name that has one",
                        words->items[i], keyword);
        if (json_count(declared->paths) == DECLARED_PATHS_MAX)
            return fail(error, "a job may name at most %d paths of a kind; name their folder",
                        DECLARED_PATHS_MAX);
        declared->lines[json_count(declared->paths)] = line_number;
        if (!declared->paths)
            declared->paths = json_object_new_array();
        if (!json_append(declared->paths, json_object_new_string(path)))
            return fail_memory(error);
    }
    return 0;
}

static int read_promote(struct directives *directives, const struct words *words,
                        struct error *error)
{
    directives->variants->promote = true;
    return words->count > 1 ? fail(error, "promote takes no value; write '#EROS promote'") : 0;
}

static int read_wait(struct directives *directives, const struct words *words, struct error *error)
{
    char typed[64] = "";
    for (int i = 1; i < words->count; i++)
        TEXT_APPEND(typed, "%s%s", i > 1 ? " " : "", words->items[i]);
    if (directives->variants->wait)
        return fail(error, "there is already a wait; remove one");
    if (!parse_wait(typed, &directives->variants->wait))
        return fail(error, "wait cannot be '%s'; give " WAIT_FORM, typed);
    return 0;
}

static int read_continue(struct directives *directives, const struct words *words,
                         struct error *error)
{
    int *continues = &directives->variants->continues;
    if (*continues)
        return fail(error, "there is already a continue; remove one");
    *continues = CONTINUES_DEFAULT;
    if (words->count > 2 ||
        (words->count == 2 && !parse_count(words->items[1], 1, CONTINUES_MAX, continues)))
        return fail(error,
                    "continue takes how often the job may go on after its time limit; give one "
                    "whole number from 1 to %d, or none for %d",
                    CONTINUES_MAX, CONTINUES_DEFAULT);
    return 0;
}

static const struct keyword {
    const char *name;
    int (*read)(struct directives *directives, const struct words *words, struct error *error);
    enum path_kind kind; /* what it names, if it has no `read` */
} keywords[] = {
    {"variant", .read = read_variant},        {"input", .kind = PATHS_INPUT},
    {"output", .kind = PATHS_OUTPUT},         {"exclude", .kind = PATHS_EXCLUDE},
    {"checkpoint", .kind = PATHS_CHECKPOINT}, {"live", .kind = PATHS_LIVE},
    {"promote", .read = read_promote},        {"wait", .read = read_wait},
    {"continue", .read = read_continue},
};

static const char *after_spaces(const char *text)
{
    for (size_t length; (length = isblank((unsigned char)*text) ? 1 : odd_space_length(text));)
        text += length;
    return text;
}

/* The keyword that a text starts with, after any spaces. */
static const struct keyword *keyword_of(const char *text)
{
    const char *word = after_spaces(text);
    for (size_t i = 0; i < COUNT_OF(keywords); i++) {
        size_t length = strlen(keywords[i].name);
        if (strncasecmp(word, keywords[i].name, length) == 0 &&
            (strchr(" \t\r\n", word[length]) || odd_space_length(word + length)))
            return &keywords[i];
    }
    return NULL;
}

/* "#eros input x" is a directive, but "#eros is the controller" is somebody's comment. */
static bool is_directive(const struct script_line *line)
{
    const char *prefix = after_spaces(line->text);
    if (strncasecmp(prefix, PREFIX, PREFIX_LENGTH) != 0)
        return false;
    const char *after = prefix + PREFIX_LENGTH;
    if (*after && !isspace((unsigned char)*after) && *after != ':' && !odd_space_length(after))
        return false;
    return keyword_of(after) || (!line->in_body && text_after(prefix, PREFIX));
}

/* "# EROS input x" was meant as a directive, but "# eros checkpoint commits it" is a comment. */
static void warn_of_space(struct directives *directives, const struct script_line *line)
{
    const char *name = *line->text == '#' ? after_spaces(line->text + 1) : "";
    if (*directives->warning || strncasecmp(name, "EROS", 4) != 0 ||
        !isblank((unsigned char)name[4]))
        return;
    const struct keyword *keyword = keyword_of(name + 4);
    if (keyword && (text_after(name, "EROS") || keyword->read == read_variant))
        TEXT_PUT(directives->warning,
                 "line %d is only a comment, for the space after its #; write '#EROS %s', or "
                 "'##EROS %s' to keep it off",
                 line->number, keyword->name, keyword->name);
}

/* A line copied from a web page or a word processor looks right, but would be misread. */
static int refuse_lookalikes(const struct words *words, struct error *error)
{
    for (int i = 0; i < words->count; i++) {
        const char *word = words->items[i];
        bool is_path = i > 0 && strcasecmp(words->items[0], "variant") != 0; /* or a duration */
        const char *sign = is_path ? NULL : strchr(word, '=');
        const char *value = sign ? sign + 1 : word;
        if (strstr(word, "\u00a0") || (!is_path && has_odd_space(word)))
            return fail(error, "'%s' has a no-break, wide or hidden space; type a plain one", word);
        if (text_after(word, "\u2013") || text_after(word, "\u2014") ||
            (!is_path && text_after(word, "\u2212")))
            return fail(error, "'%s' starts with a dash; type two hyphens", word);
        if (text_after(value, "\u2018") || text_after(value, "\u201c"))
            return fail(error, "%s starts with a curly quote; type a straight one", value);
    }
    return 0;
}

static int refuse_keyword(const char *typed, struct error *error)
{
    char known[256] = "";
    size_t last = COUNT_OF(keywords) - 1;
    for (size_t i = 0; i < last; i++)
        TEXT_APPEND(known, "%s%s", i ? ", " : "", keywords[i].name);
    return fail(error, "'%s' is not a directive; write %s or %s", typed, known,
                keywords[last].name);
}

/* `text` is what follows any #EROS. */
static int read_directive(struct directives *directives, const char *text, size_t length,
                          int line_number, struct error *error)
{
    struct words words;
    if (words_split(&words, text, length, error) < 0 || refuse_lookalikes(&words, error) < 0)
        return -1;
    const struct keyword *keyword = keyword_of(text);
    if (!keyword || words.count == 0)
        return refuse_keyword(words.count > 0 ? words.items[0] : "", error);
    if (!directives->variants && !(directives->variants = variants_create(VARIANTS_MAX)))
        return fail_memory(error);
    return keyword->read ? keyword->read(directives, &words, error)
                         : read_paths(directives, keyword->kind, &words, line_number, error);
}

static int read_line(struct directives *directives, const struct script_line *line,
                     struct error *error)
{
    if (odd_space_length(line->text))
        return fail(error, "it starts with a no-break, wide or hidden space; remove that");
    if (line->in_body)
        return fail(error, "this #EROS line stands after the first command; move it up, "
                           "beside the #SBATCH lines");
    size_t prefix = *line->text == '#' ? PREFIX_LENGTH : 0;
    return read_directive(directives, line->text + prefix, line->length - prefix, line->number,
                          error);
}

static int read_script(struct directives *directives, const char *script, struct error *error)
{
    for (struct script_line line = {.next = script};
         line.number < LINES_READ_MAX && script_next_line(&line);) {
        /* What follows may be a here-document that holds another job's script. */
        if (line.in_body && memmem(line.text, line.length, "<<", 2))
            break;
        if (line.number == 1 && memmem(line.text, line.length, "\r" PREFIX, PREFIX_LENGTH + 1))
            return fail(error, "line 1: the lines end in carriage returns; run mac2unix on it");
        if (!is_directive(&line))
            warn_of_space(directives, &line);
        else if (read_line(directives, &line, error) < 0)
            return fail_in(error, "line %d", line.number);
    }
    return 0;
}

static int read_project_line(struct directives *directives, const struct script_line *line,
                             struct error *error)
{
    if (after_spaces(line->text) >= line->text + line->length)
        return 0;
    if (*line->text != '#' || is_directive(line))
        return read_line(directives, line, error);
    warn_of_space(directives, line);
    if (!*directives->warning && text_after(line->text, "#SBATCH"))
        TEXT_PUT(directives->warning,
                 "line %d is only a comment; #SBATCH lines count only in a script", line->number);
    return 0;
}

/* Any editor may have saved it, so a line may end in LF, CR or both. */
static int read_project(struct directives *directives, const char *text, struct error *error)
{
    if (strlen(text) > PROJECT_TEXT_MAX)
        return fail(error, "it is larger than %d bytes", PROJECT_TEXT_MAX);
    if (!(directives->variants = variants_create(VARIANTS_MAX)))
        return fail_memory(error);
    struct script_line line = {.next = text_after_mark(text)};
    while (*line.next) {
        line.number++;
        line.text = line.next + strspn(line.next, " \t");
        line.length = strcspn(line.text, "\r\n");
        const char *end = line.text + line.length;
        line.next = end + (text_after(end, "\r\n") ? 2 : *end != '\0');
        if (read_project_line(directives, &line, error) < 0)
            return fail_in(error, "line %d", line.number);
    }
    return 0;
}

static void inherit_variants(struct variants *own, const struct variants *given)
{
    if (own->count == 0) {
        own->count = given->count;
        memcpy(own->items, given->items, (size_t)given->count * sizeof *given->items);
    }
    own->promote |= given->promote;
    own->wait = own->wait ? own->wait : given->wait;
    own->continues = own->continues ? own->continues : given->continues;
}

static int inherit(struct directives *directives, const char *project, const char *text,
                   struct error *error)
{
    AUTO(directives_release) struct directives given = {0};
    if (read_project(&given, text, error) < 0)
        return fail_in(error, "%.256s/" PROJECT_FILE, project);
    if (!directives->variants && !(directives->variants = variants_create(VARIANTS_MAX)))
        return fail_memory(error);
    inherit_variants(directives->variants, given.variants);
    for (int kind = 0; kind < PATH_KIND_COUNT; kind++) {
        struct declared_paths *own = &directives->declared[kind];
        if (own->paths)
            continue;
        *own = given.declared[kind];
        own->of_project = true;
        given.declared[kind].paths = NULL;
    }
    if (!*directives->warning && *given.warning)
        TEXT_PUT(directives->warning, "%.256s/" PROJECT_FILE ": %s", project, given.warning);
    return 0;
}

int directives_parse_over(struct directives *directives, const char *script, const char *project,
                          const char *project_text, struct error *error)
{
    *directives = (struct directives){0};
    if (read_script(directives, script, error) < 0 ||
        (project && inherit(directives, project, project_text ? project_text : "", error) < 0))
        return -1;
    text_printable(directives->warning);
    struct variants *variants = directives->variants;
    if (variants && variants->count == 0)
        variants->items[variants->count++] =
            (struct variant){.name = "default", .shape = shape_unset()};
    return 0;
}

int directives_parse(struct directives *directives, const char *script, struct error *error)
{
    return directives_parse_over(directives, script, NULL, NULL, error);
}

void directives_release(struct directives *directives)
{
    free(directives->variants);
    for (int kind = 0; kind < PATH_KIND_COUNT; kind++)
        json_object_put(directives->declared[kind].paths);
}
