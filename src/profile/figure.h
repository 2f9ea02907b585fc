/* The rules that say how far a figure can be trusted. */
#pragma once

#include "base/quality.h"
#include "profile/gaps.h"

/* How far off the calibrated cost of a probe may be, as a fraction of it. */
#define CALIBRATION_ERROR 0.25

struct figure {
    uint64_t ns;
    uint64_t error_ns; /* of an estimate, or of the estimated part of a bound */
    enum quality quality;
    bool sampled; /* it relies on sampling; any other estimate is one for the probes' own time */
};

/* What decides a figure's quality, apart from the tally. */
struct conditions {
    enum coverage coverage;
    uint64_t sample_ns; /* 0 if there was no sampling */
};

struct figure figure__total(const struct tally *tally, struct conditions conditions);
struct figure figure__self(const struct tally *tally, struct conditions conditions);

/* The shortest and the longest call. They are bounds unless every call was timed. */
struct figure figure__min(const struct tally *tally, struct conditions conditions);
struct figure figure__max(const struct tally *tally, struct conditions conditions);

struct figure figure__sampled(const struct sampled *time, uint64_t sample_ns);

/* Adds a total, a self time or a sampled time to a sum of such, which starts as all zeros. */
void figure__add(struct figure *sum, struct figure part);

/* Makes a sum exact if all that is estimated in it is probe time, and too little to matter. */
void figure__forgive_small_error(struct figure *sum);

/* From 0 to 1; NAN if it is not known. */
double figure__share(struct figure figure, uint64_t whole_ns);
