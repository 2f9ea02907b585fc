#pragma once

#include "profile/profile.h"

/* Adds a sentence to the run's notes, unless it is there already or there are very many. */
void notes__add(struct run *run, const char *format, ...) G_GNUC_PRINTF(2, 3);
