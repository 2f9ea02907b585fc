/* A quick way through the lines that make up nearly all of a large profile: tallies and details,
 * spelled just as they are saved. Jansson takes ten times as long over them, and reads the rest. */
#pragma once

#include "profile/layout.h"

union scanned {
    struct tally tally;
    struct library_time untied;
    struct shape shape;
    struct call_site call_site;
    struct mpi_entry mpi_entry;
    struct mpi_pair mpi_pair;
    struct mpi_region mpi_region;
    struct mapped_library mapped_library;
};

/* Gives what record__decode would, or false if the line is anything but such a record, valid and
 * spelled that way. A zero byte follows the line. */
bool scan__record(const char *line, size_t length, enum record_type *type, union scanned *entry);
