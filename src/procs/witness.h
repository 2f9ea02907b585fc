/* Tells a signal that was sent to us alone from one that went to our whole process group or job,
 * and so has reached the command already. The kernel does not say, but a bystander gets it too. */
#pragma once

#include <stdbool.h>

/* Starts the bystander, which ends when the returned descriptor is closed; -1 on failure. It keeps
 * nothing of ours open, and is not our child. */
int witness__start(void);

bool witness__saw(int witness, int signal);
