#ifndef EROS_CLI_BIND_H
#define EROS_CLI_BIND_H

/* `eros bind [--json] [--] [COMMAND...]`. Returns an exit status unless it becomes COMMAND. */
int command_bind(int argc, char **argv);

#endif
