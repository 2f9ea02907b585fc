/* Whose a process is: its user, job and rank. */
#pragma once

#include "capture/scope.h"

/* Brings the labels in its record up to date, reading /proc if that has not been done since its
 * latest exec. Where it is gone already, it has its parent's job. */
void identity__update(const struct scope *scope, struct tracked *process);

/* Gives the profile's processes their users' names, waiting until that time at most. */
void identity__name_users(struct profile *profile, uint64_t until_ns);
