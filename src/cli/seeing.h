/* The commands that explain the cluster. See commands.h. */
#ifndef EROS_CLI_SEEING_H
#define EROS_CLI_SEEING_H

int command_why(int argc, char **argv);
int command_doctor(int argc, char **argv);
int command_metrics(int argc, char **argv);

#endif
