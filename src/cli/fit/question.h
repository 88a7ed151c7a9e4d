/* What eros fit was asked, between its options and its report. */
#ifndef EROS_CLI_FIT_QUESTION_H
#define EROS_CLI_FIT_QUESTION_H

#include "cli/fit/estimate.h"
#include "lib/base/json.h"

struct fit_question {
    json_object *config;
    struct task task;
    struct hardware hardware;
    char link[1024]; /* where its figures come from, or why there are none */
};

/* `name` is one of --link's forms, or NULL for the quickest link that erosd has measured. */
int fit_find_link(struct fit_question *question, const char *name, struct error *error);

/* Fails with the reason why eros-kg cannot run the task. */
int fit_check_kg(const struct fit_question *question, struct error *error);

json_object *fit_report(const struct fit_question *question);
void fit_print(const json_object *report);

#endif
