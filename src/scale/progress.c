#include "scale/progress.h"

#include "base/clock.h"
#include "report/report.h"

#include <math.h>

/* As "1 min 20 s". */
static struct label duration_of(double seconds)
{
    long whole = lround(fmin(fmax(seconds, 1), G_MAXINT32));

    if (whole >= 3600)
        return label__of("%ld h %ld min", whole / 3600, whole / 60 % 60);
    return whole >= 60 ? label__of("%ld min %ld s", whole / 60, whole % 60)
                       : label__of("%ld s", whole);
}

static struct label describe(const struct progress *progress)
{
    double spent_s = (double)(clock__now() - progress->since_ns) / SECOND;
    double left_s = fmax(progress->step_s - spent_s, 0) + progress->later_s;
    struct label left = isnan(left_s) ? label__of("time left not known yet")
                                      : label__of("about %s left", duration_of(left_s).text);

    return label__of("[%u/%u] %s; %s", progress->step, progress->steps, progress->what.text,
                     left.text);
}

void progress__redraw(void *pointer)
{
    const struct progress *progress = pointer;

    if (progress->redraws)
        fprintf(stderr, "\r%.*s\033[K", report__width(stderr) - 1, describe(progress).text);
}

void progress__begin(struct progress *progress)
{
    progress->since_ns = clock__now();
    if (progress->redraws)
        progress__redraw(progress);
    else
        fprintf(stderr, "%s\n", describe(progress).text);
}

void progress__clear(const struct progress *progress)
{
    if (progress->redraws)
        fputs("\r\033[K", stderr);
}
