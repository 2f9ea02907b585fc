/* Guesses how long runs will take, from those so far. */
#pragma once

#include "scale/study.h"

/* Starts as all zeros. */
struct forecast {
    struct trial smallest, largest; /* by size, with the study's threads */
    struct trial alone;             /* with one thread */
};

void forecast__learn(struct forecast *forecast, const struct trial *trial, unsigned usual_threads);

/* NAN until there has been a run with the usual threads. */
double forecast__seconds(const struct forecast *forecast, unsigned threads, uint64_t size);
