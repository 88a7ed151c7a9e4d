/*
 * The subcommands of eros. Each takes its own name as argv[0], and returns the exit code. A small
 * one is a file of its name, and a large one a folder with a command.c.
 *
 * Most work alike: they ask erosd or the local agent (ask.h) for a report in JSON, and print it
 * either as it is, for --json, or as text. The text is drawn only from that report, so the two
 * cannot disagree. eros has no privilege: the daemons decide from its munge credential what the
 * caller may see or do. `enable`, `disable`, `init`, `bind` and `notify` need no daemon of ours.
 */
#ifndef EROS_CLI_COMMANDS_H
#define EROS_CLI_COMMANDS_H

int command_status(int argc, char **argv);
int command_why(int argc, char **argv);
int command_fetch(int argc, char **argv);
int command_doctor(int argc, char **argv);
int command_metrics(int argc, char **argv);
int command_init(int argc, char **argv);
int command_plan(int argc, char **argv);
int command_forecast(int argc, char **argv);
int command_fit(int argc, char **argv);
int command_paths(int argc, char **argv);
int command_traffic(int argc, char **argv);
int command_wake(int argc, char **argv);
int command_pause(int argc, char **argv);
int command_resume(int argc, char **argv);
int command_notify(int argc, char **argv);
int command_lend(int argc, char **argv);
int command_checkpoint(int argc, char **argv);
int command_bind(int argc, char **argv); /* may become the command that it was given */
int command_enable(int argc, char **argv);
int command_disable(int argc, char **argv);
int command_hook(int argc, char **argv);

#endif
