/* The subcommands of eros. Each takes its own name as argv[0] and returns the exit code. */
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
