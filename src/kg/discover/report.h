/* Hypotheses as a table, as lines of JSON, and as a page of HTML that needs nothing else. */
#ifndef EROS_KG_DISCOVER_REPORT_H
#define EROS_KG_DISCOVER_REPORT_H

#include <stdio.h>

#include "kg/discover/hypothesis.h"
#include "kg/lookup.h"

struct report_options {
    const char *out, *html;
    bool json;
};

#define REPORT_OPTIONS(options)                                                                    \
    OPTION_TEXT("out", "FILE", &(options)->out, "for the table, in place of standard output"),     \
        OPTION_FLAG("json", &(options)->json, "write JSON, a line for each hypothesis"),           \
        OPTION_TEXT("html", "FILE", &(options)->html, "for a report to read in a browser")

struct report {
    const char *title;  /* what was asked, as plain text: "New hypotheses about virus" */
    const char *chance; /* a sentence that says what the chance is the chance of; or NULL */
    const char *rung;   /* what answered: "split", "text", "graph" or "complex" */
    const struct lookup *entities, *relations;
    const struct hypothesis *hypotheses; /* in the order in which to show them */
    size_t count;
};

/* Before the work: creates the files' folders, and refuses a path that is not a plain file. */
int report_prepare(const struct report_options *options, struct error *error);

/* Writes all that the options ask for. Each file takes its place whole. */
int report_save(const struct report *report, const struct report_options *options,
                struct error *error);

/* For report_save. It shows no more hypotheses than a browser can bear. */
void report_write_html(FILE *out, const struct report *report);

#endif
