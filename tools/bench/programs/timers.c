#include "timers.h"

#include <glib.h>
#include <stdbool.h>

#define COMMON_PERIOD_S 20e-3
#define JITTER_S 12e-6
/* In a longer pause the thread was probably off the processor, which is not in its CPU time. */
#define LONGEST_TIMER_S 150e-6

struct timers {
    double ticks_per_s;
    GArray *pauses; /* by processor, then by start */
};

struct timers *timers__new(double ticks_per_s)
{
    struct timers *timers = g_new(struct timers, 1);

    *timers = (struct timers){ticks_per_s, g_array_new(false, false, sizeof(struct pause))};
    return timers;
}

void timers__free(struct timers *timers)
{
    g_array_unref(timers->pauses);
    g_free(timers);
}

static int compare(const struct pause *a, const struct pause *b, uint64_t tolerance)
{
    if (a->processor != b->processor)
        return a->processor < b->processor ? -1 : 1;
    return (a->start > b->start + tolerance) - (a->start + tolerance < b->start);
}

static int in_order(const void *left, const void *right)
{
    return compare(left, right, 0);
}

/* The key's length is its tolerance. */
static int near_key(const void *key, const void *pause)
{
    return compare(key, pause, ((const struct pause *)key)->length);
}

void timers__learn(struct timers *timers, const struct meter *meter)
{
    g_array_append_vals(timers->pauses, meter->pauses, meter->pause_count);
    g_array_sort(timers->pauses, in_order);
}

static bool has_pause_at(const struct timers *timers, unsigned processor, uint64_t start)
{
    struct pause key = {start, (uint64_t)(JITTER_S * timers->ticks_per_s), processor};

    return bsearch(&key, timers->pauses->data, timers->pauses->len, sizeof(key), near_key);
}

double timers__seconds(const struct timers *timers, const struct meter *meter, uint64_t since)
{
    uint64_t period = (uint64_t)(COMMON_PERIOD_S * timers->ticks_per_s);
    double sum_s = 0;

    for (int i = 0; i < meter->pause_count; i++) {
        const struct pause *pause = &meter->pauses[i];
        double length_s = (double)pause->length / timers->ticks_per_s;

        if (pause->start >= since && length_s <= LONGEST_TIMER_S &&
            (has_pause_at(timers, pause->processor, pause->start - period) ||
             has_pause_at(timers, pause->processor, pause->start + period)))
            sum_s += length_s;
    }
    return sum_s;
}
