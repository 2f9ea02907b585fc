#include "scale/forecast.h"

#include <math.h>

#define GUESSED_EXPONENT 2
#define HIGHEST_EXPONENT 4

void forecast__learn(struct forecast *forecast, const struct trial *trial, unsigned usual_threads)
{
    if (trial->threads == 1)
        forecast->alone = *trial;
    if (trial->threads != usual_threads)
        return;
    if (!forecast->smallest.threads || trial->size <= forecast->smallest.size)
        forecast->smallest = *trial;
    if (trial->size >= forecast->largest.size)
        forecast->largest = *trial;
}

static double with_usual_threads(const struct forecast *forecast, uint64_t size)
{
    const struct trial *small = &forecast->smallest, *large = &forecast->largest;
    double exponent = GUESSED_EXPONENT;

    if (small->size < large->size)
        exponent = log(large->used[RESOURCE_WALL] / small->used[RESOURCE_WALL]) /
                   log((double)large->size / small->size);
    return large->used[RESOURCE_WALL] *
           (size ? pow((double)size / large->size, CLAMP(exponent, 0, HIGHEST_EXPONENT)) : 1);
}

double forecast__seconds(const struct forecast *forecast, unsigned threads, uint64_t size)
{
    unsigned usual = forecast->largest.threads;
    double speedup = usual;

    if (!usual)
        return NAN;
    if (threads >= usual)
        return with_usual_threads(forecast, size);
    if (forecast->alone.threads)
        speedup = forecast->alone.used[RESOURCE_WALL] /
                  with_usual_threads(forecast, forecast->alone.size);

    /* Amdahl's law is a line in 1 / threads. */
    double towards_one = (1.0 / threads - 1.0 / usual) / (1 - 1.0 / usual);
    return with_usual_threads(forecast, size) * (1 + (speedup - 1) * towards_one);
}
