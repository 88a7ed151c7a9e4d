/* A connection to a session bus. Its calls give up after a few seconds. */
#ifndef EROS_DESK_BUS_H
#define EROS_DESK_BUS_H

#include <stdbool.h>
#include <systemd/sd-bus.h>

/* NULL if it cannot be had. Only a socket will do, since other addresses can name a command. */
sd_bus *bus_connect(const char *address);

/* Works off what has arrived. Once the bus has gone, it frees `*bus`, clears it and gives false. */
bool bus_is_alive(sd_bus **bus);

#endif
