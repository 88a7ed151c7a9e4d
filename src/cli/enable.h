#ifndef EROS_CLI_ENABLE_H
#define EROS_CLI_ENABLE_H

int command_enable(int argc, char **argv);
int command_disable(int argc, char **argv);

#endif
