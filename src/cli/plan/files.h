/* The part of `eros plan` that says which files would travel. */
#ifndef EROS_CLI_PLAN_FILES_H
#define EROS_CLI_PLAN_FILES_H

#include "lib/base/json.h"

/* Adds "files" to the report, from a record with the keys of job_paths.h. It reads no file. */
void plan_files(json_object *report, json_object *record);
void plan_files_print(const json_object *report);

#endif
