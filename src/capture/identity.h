/* Whose a process is: its user, job and rank. */
#pragma once

#include "capture/scope.h"

/* Brings the labels in its record up to date, reading /proc if that has not been done since its
 * latest exec. Where it is gone already, it has its parent's job. */
void identity__update(const struct scope *scope, struct tracked *process);

/* Gives the profile's processes their users' names, waiting until that time at most. */
void identity__name_users(struct profile *profile, uint64_t until_ns);

/* Takes a CHANGE_ENVIRONMENT. Returns whether that has given the process new labels. */
bool identity__add_piece(struct tracked *process, const struct change *change);
