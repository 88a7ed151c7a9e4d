/*
 * A stand-in for libnvidia-ml.so.1. A test that links it sets `fake_nvml`, and dlopen finds it.
 * In a daemon it is one RTX 5060, as the lines of the file $FAKE_NVML_FILE now describe it:
 *
 *   computes PID MIB PERCENT [DECODER [ENCODER]]   for as long as that process lives
 *   draws PID MIB PERCENT [DECODER [ENCODER]]
 *   clock MHZ      otherwise it rests at 180, unless a process computes or the load is over 50%
 *   fails STATUS   every optional query does
 *   lost
 *   old            its driver is
 */
#ifndef EROS_TESTS_FAKE_NVML_H
#define EROS_TESTS_FAKE_NVML_H

#include <stdbool.h>

#define FAKE_RESERVED_MIB 450 /* the driver's own, which no process accounts for */
#define FAKE_PROCESSES_MAX 8

struct fake_process {
    unsigned pid; /* 0 ends the list */
    unsigned long long memory_mib;
    unsigned load, decoder, encoder, jpeg;
    bool draws;
};

struct fake_card {
    const char *name; /* NULL ends the list */
    unsigned long long memory_mib;
    unsigned pci_bus;
    const char *uuid;
    bool lost;
    int optional_status;
    unsigned megahertz;
    struct fake_process processes[FAKE_PROCESSES_MAX + 1];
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
