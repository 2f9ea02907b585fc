/* What reports call runs and processes. The caller owns each text. */
#pragma once

#include "profile/summary.h"

/* The different ones among the runs, of which the first few are named. */
char *labels__of_subjects(const struct profile *profile);
char *labels__of_hosts(const struct profile *profile);
char *labels__of_targets(const struct profile *profile);

/* Whether the runs were on several hosts. */
bool labels__need_host(const struct profile *profile);

/* "rank 3" or "pid 12"; empty for NULL and for a folded entry. */
char *labels__of_process(const struct process *process, bool with_host);

/* The different names of these struct routine_summary, with commas between them. */
char *labels__of_spellings(const GPtrArray *rows);
