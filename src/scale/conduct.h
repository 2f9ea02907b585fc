/* Carries out a study's plan. */
#pragma once

#include "scale/progress.h"
#include "scale/study.h"

struct conduct {
    struct study *study;
    const struct invoker *invoker;
    struct runner *runner;
    struct progress *progress;
    const char *scratch;          /* a folder of the invoker's */
    const char *why_no_probes;    /* NULL if we may place them */
    const struct rulebook *rules; /* as for advice__new */
    bool debug;
};

/* Goes on past what fails, as far as that makes sense, and stops at an interruption. It leaves the
 * runner retired. */
void conduct__study(const struct conduct *conduct);
