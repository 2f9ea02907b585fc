/* The web server, in a process that holds no privilege. */
#pragma once

#include <stdbool.h>

/* Answers on `listener` with the pages from `channel`, until that is closed. False if it cannot. */
bool http__serve(int listener, int channel);
