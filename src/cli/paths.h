#ifndef EROS_CLI_PATHS_H
#define EROS_CLI_PATHS_H

int command_paths(int argc, char **argv);

#endif
