/*
 * A stand-in for libnvidia-ml.so.1. A test that links it sets `fake_nvml`, and dlopen finds it.
 * In a daemon it is one RTX 5060, as the lines of the file $FAKE_NVML_FILE now describe it:
 * "lost", "old" (its driver), "computes PID MIB PERCENT" or "draws PID MIB PERCENT".
 */
#ifndef EROS_TESTS_FAKE_NVML_H
#define EROS_TESTS_FAKE_NVML_H

#include <stdbool.h>

struct fake_process {
    unsigned pid; /* 0 ends the list */
    unsigned long long memory_mib;
    unsigned load;
    bool draws;
};

struct fake_card {
    const char *name; /* NULL ends the list */
    unsigned long long memory_mib;
    unsigned pci_bus;
    const char *uuid;
    bool lost;
    struct fake_process processes[4];
};

struct fake_nvml {
    struct fake_card cards[4];
    bool driver_missing;
    bool old_driver;
    int open_sessions;
    int starts;
};

extern struct fake_nvml fake_nvml;

#endif
