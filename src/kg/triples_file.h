/*
 * Turns the rows of one table into triples. All rows of a data set must have the same form of time:
 * a number, a date, or none.
 */
#ifndef EROS_KG_TRIPLES_FILE_H
#define EROS_KG_TRIPLES_FILE_H

#include "kg/dataset.h"

/* Adds a file's triples to `dataset->all`, with ids in order of appearance. */
int triples_file_read(struct dataset *dataset, const char *path,
                      const struct dataset_options *options, struct error *error);

#endif
