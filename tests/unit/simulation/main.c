/*
 * Usage: simulation [EVENTS [SEED [LINES]]]
 *
 * Runs jobs with the seeds from SEED on, until the machines have taken EVENTS events. A run that
 * breaks a rule is repeated, to print the last LINES lines of its why. The environment may give
 * the three as EROS_SIMULATION_EVENTS, _SEED and _LINES.
 */
#include <stdio.h>

#include "tests/unit/simulation/world.h"

static long long parameter(const char *argument, const char *variable, long long otherwise)
{
    const char *text = argument ? argument : getenv(variable);
    if (!text)
        return otherwise;
    char *end;
    long long value = strtoll(text, &end, 10);
    if (end == text || *end || value < 1 || value > INT32_MAX) {
        fprintf(stderr, "simulation: '%s' is no positive number\n", text);
        exit(2);
    }
    return value;
}

int main(int argc, char **argv)
{
    long long events = parameter(argc > 1 ? argv[1] : NULL, "EROS_SIMULATION_EVENTS", 1000000);
    int seed = (int)parameter(argc > 2 ? argv[2] : NULL, "EROS_SIMULATION_SEED", 1);
    int lines = (int)parameter(argc > 3 ? argv[3] : NULL, "EROS_SIMULATION_LINES", 40);
    for (; counts.events < events; seed++) {
        if (!world_run(seed))
            continue;
        long long events_taken = counts.events;
        is_tracing = true;
        const char *rule = world_run(seed);
        trace_print(lines);
        printf("broken with seed %d, after %lld events: %s\n", seed, events_taken, rule);
        printf("to repeat it: %s 1 %d\n", argv[0], seed);
        return 1;
    }
    printf("%lld events, %lld runs, %lld attempts, %lld commits, %lld publications, %lld faults\n",
           (long long)counts.events, (long long)counts.runs, (long long)counts.attempts,
           (long long)counts.commits, (long long)counts.publications, (long long)counts.faults);
    for (int outcome = OUTCOME_COMPLETED; outcome <= OUTCOME_TIMEOUT; outcome++)
        printf("%s: %lld\n", outcome_name(outcome), (long long)counts.outcomes[outcome]);
    return 0;
}
