#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Probes in one file that are attached, and later detached, together. */
struct link_request {
    const char *path;
    const uint64_t *offsets; /* all different */
    const uint64_t *cookies;
    uint32_t count;
    int pid; /* 0: every process that maps the file */
};
