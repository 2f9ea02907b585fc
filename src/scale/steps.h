/* The steps that conduct.c takes. Each puts what it finds in the study, or why it found nothing. */
#pragma once

#include "scale/conduct.h"

/* Cleans up, and builds with these flags. With a `what` ("A build"), a failure is shown and kept.
 * The caller frees the outcome's output. */
struct outcome step__build(const struct conduct *conduct, const char *what, const char *flags);

/* A run with no probe or sampling. `trial` names the threads and size, and gets the rest. */
enum run_end step__time(const struct conduct *conduct, const char *what, struct trial *trial);

void step__inspect(const struct conduct *conduct, double cpu_s);
void step__profile(const struct conduct *conduct, unsigned threads);
void step__list_loops(const struct conduct *conduct);
void step__run_hpcc(const struct conduct *conduct);

/* The last step: rules are the user's code, so it first gives up root for good. */
void step__advise(const struct conduct *conduct);
