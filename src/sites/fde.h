/* The records of .eh_frame, read one at a time. libdw would keep the whole section, which is
 * megabytes for each numerical library. */
#pragma once

#include "sites/cursor.h"
#include "sites/image.h"

/* A frame description entry, with what its common entry adds. */
struct fde {
    uint64_t start, end; /* the code that it describes */
    uint64_t next_record;
    bool has_handlers; /* an exception may land in the code */
    bool is_signal_frame;
    uint64_t code_factor, data_factor, return_column;
    uint8_t encoding;
    struct cursor initial, program;
    uint8_t *common_bytes, *bytes;
};

void fde__clear(struct fde *fde);
typedef struct fde fde_t;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fde_t, fde__clear)

/* Zero it before its first use. */
struct fde_index {
    bool ready;
    uint64_t base, table, count;
    GArray *built; /* stands in for the table of a file without .eh_frame_hdr */
};

void fde_index__clear(struct fde_index *index);

/* Finds the entry that covers `address`. Without one, `start` and `end` of the result bound the
 * gap between entries. Clear the result in either case. */
bool fde__find(const struct image *image, struct fde_index *index, uint64_t address,
               struct fde *fde);

/* Reads the record at an address in .eh_frame. Clear the result in either case. */
bool fde__read(const struct image *image, uint64_t record, struct fde *fde);
