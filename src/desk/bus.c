#include "desk/bus.h"

#include <string.h>

#include "lib/base/text.h"

#define CALL_MICROSECONDS 3000000

sd_bus *bus_connect(const char *address)
{
    sd_bus *bus = NULL;
    if (!text_after(address, "unix:") || strchr(address, ';') || sd_bus_new(&bus) < 0)
        return NULL;
    if (sd_bus_set_address(bus, address) < 0 || sd_bus_set_bus_client(bus, true) < 0 ||
        sd_bus_set_method_call_timeout(bus, CALL_MICROSECONDS) < 0 || sd_bus_start(bus) < 0)
        return sd_bus_close_unref(bus);
    return bus;
}

bool bus_is_alive(sd_bus **bus)
{
    if (!*bus)
        return false;
    int status;
    while ((status = sd_bus_process(*bus, NULL)) > 0)
        ;
    if (status < 0)
        *bus = sd_bus_close_unref(*bus);
    return status == 0;
}
