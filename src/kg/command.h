/* The commands of eros-kg. Each takes its own name in argv[0], and returns 0 or -1. */
#ifndef EROS_KG_COMMAND_H
#define EROS_KG_COMMAND_H

#include "lib/base/options.h"

/* An error's code: a signal has stopped the command, after a checkpoint. */
enum {
    ERROR_STOPPED = ERROR_USAGE - 1
};

int command_complex_train(int argc, char **argv, struct error *error);
int command_complex_eval(int argc, char **argv, struct error *error);
int command_complex_predict(int argc, char **argv, struct error *error);
int command_complex_best(int argc, char **argv, struct error *error);
int command_graph_train(int argc, char **argv, struct error *error);
int command_graph_eval(int argc, char **argv, struct error *error);
int command_graph_predict(int argc, char **argv, struct error *error);
int command_text_train(int argc, char **argv, struct error *error);
int command_text_eval(int argc, char **argv, struct error *error);
int command_text_predict(int argc, char **argv, struct error *error);
int command_split_graph(int argc, char **argv, struct error *error);
int command_split_worker(int argc, char **argv, struct error *error);
int command_split_train(int argc, char **argv, struct error *error);
int command_split_eval(int argc, char **argv, struct error *error);
int command_split_predict(int argc, char **argv, struct error *error);
int command_split_discover(int argc, char **argv, struct error *error);
int command_discover(int argc, char **argv, struct error *error);
int command_selftest(int argc, char **argv, struct error *error);

#endif
