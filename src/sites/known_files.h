/* Libraries and programs that are known by name. */
#pragma once

enum known_file {
    KNOWN_NOTHING,
    KNOWN_RUNTIME,
    KNOWN_JULIA,
    KNOWN_BACK_END, /* part of a numerical library, with few public routines or none */
    KNOWN_GPU,
    KNOWN_MPI,
    KNOWN_SYSTEM, /* can switch stacks or cancel threads, but not across its user's calls */
};

/* `name` is a soname or the last part of a path. */
enum known_file known_files__find(const char *name);
