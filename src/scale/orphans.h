/* The processes that a task leaves behind outside its process group, as after setsid. */
#pragma once

#include <glib.h>

/* From now on, a descendant whose parent ends becomes our child. Returns the children (int) that we
 * have already, such as a shell's `>(tee log)`. */
GArray *orphans__adopt(void);

/* Reaps the children that have ended, but for `task`. */
void orphans__reap(int task);

/* Kills and reaps all children but the spared, and theirs in turn. Frees `spared`. */
void orphans__end(GArray *spared);
