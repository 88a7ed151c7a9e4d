/* Prints the table of an attempt's transitions in Mermaid, for doc/architecture.md. */
#include <stdio.h>

#include "erosd/machine/attempt.h"

static void print_sources(unsigned from)
{
    if (from == FROM_ANY) {
        printf("any([any])");
        return;
    }
    const char *separator = "";
    for (enum phase phase = PHASE_PINNING; phase <= PHASE_RETIRED; phase++) {
        if (from & 1U << phase) {
            printf("%s%s", separator, phase_name(phase));
            separator = " & ";
        }
    }
}

int main(void)
{
    puts("flowchart TD");
    for (const struct transition *transition = attempt_transitions; transition->cause;
         transition++) {
        printf("  ");
        print_sources(transition->from);
        printf(" -->|%s| %s\n", transition->cause, phase_name(transition->to));
    }
    return 0;
}
