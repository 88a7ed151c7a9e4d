#include "kg/progress.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/base/text.h"

/* Seconds between lines. In a log the gap grows with the run. */
static const double TERMINAL_GAP = 0.25, LEAST_LOG_GAP = 2, MOST_LOG_GAP = 60;

static void schedule(struct progress *progress, double now)
{
    double log_gap = fmin(fmax((now - progress->started) / 4, LEAST_LOG_GAP), MOST_LOG_GAP);
    progress->due = now + (progress->terminal ? TERMINAL_GAP : log_gap);
}

struct progress progress_start(int64_t done, int64_t total)
{
    struct progress progress = {done, total, clock_seconds(), 0, isatty(STDERR_FILENO)};
    schedule(&progress, progress.started);
    return progress;
}

bool progress_due(const struct progress *progress)
{
    return clock_seconds() >= progress->due;
}

static void append_duration(char *line, size_t size, double seconds)
{
    long whole = lround(seconds);
    if (whole >= 3600)
        text_append(line, size, "%ld h %02ld min", whole / 3600, whole / 60 % 60);
    else if (whole >= 60)
        text_append(line, size, "%ld min %02ld s", whole / 60, whole % 60);
    else
        text_append(line, size, "%.*f s", whole < 10, seconds);
}

void progress_report(struct progress *progress, int64_t done, const char *format, ...)
{
    char line[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);

    double now = clock_seconds(), elapsed = now - progress->started;
    bool finished = done >= progress->total;
    if (finished) {
        TEXT_APPEND(line, ", done in ");
        append_duration(line, sizeof line, elapsed);
    } else if (done > progress->first) {
        TEXT_APPEND(line, ", %d%%, ", (int)(100 * done / progress->total));
        append_duration(line, sizeof line,
                        elapsed * (double)(progress->total - done) /
                            (double)(done - progress->first));
        TEXT_APPEND(line, " left");
    }
    fprintf(stderr, "%s%s%c", text_printable(line), progress->terminal ? "\033[K" : "",
            progress->terminal && !finished ? '\r' : '\n');
    schedule(progress, now);
}
