/* The files that the scope has mapped, the targeted routines in them, and their families. */
#pragma once

#include "procs/proc.h"
#include "profile/profile.h"
#include "sites/plan.h"

#include <sys/stat.h>

/* Routines that forward to each other. They are shed together, or a call would be counted under
 * its inner name while its outer one is detached. */
struct family {
    uint32_t number;
    GPtrArray *routines; /* struct target_routine, of all files */
    uint16_t sheddings;
    bool shed, on_trial;
    bool muted;            /* from its shedding until all its probes are back */
    uint64_t shed_ns;      /* when it was last shed; 0 if never */
    uint64_t sampled_ns;   /* since then */
    uint64_t hot_since_ns; /* the first of the sheddings that have followed each other closely */
    uint64_t rearmed_ns;
    int shed_for; /* the process near the cost limit that keeps it shed, or 0 */
    bool has_tally;
};

/* After one entry probe for each body, a routine has these. */
enum extra_probe {
    EXTRA_RETURN,
    EXTRA_LANDING,
    EXTRA_STEPPED_LANDING,
    EXTRA_PROBES,
};

struct target_routine {
    uint32_t number; /* that of its first probe */
    struct file *file;
    struct family *family;
    const struct routine_plan *plan;
    struct bucket *bucket; /* where its probes are; NULL until its file is armed */
    GArray *returns;       /* struct site; NULL unless its return instructions are to be probed */
    bool open_exit;
    bool returns_armed;
    bool has_tally;
};

struct file {
    char *path;
    int fd;
    struct stat identity;
    struct binary *binary; /* NULL if it is not usable ELF */
    GError *fault;         /* why not */
    struct binary_traits traits;
    GPtrArray *plans;
    GPtrArray *routines; /* struct target_routine */
    GArray *extents;     /* where their bodies lie */
    unsigned users;
    uint64_t armed_ns; /* when all its probes were first in place; 0 until then */
    uint64_t lost_ns;  /* since when it cannot be probed; 0 if it can */
    bool leased;
};

struct catalog;

struct catalog *catalog__new(struct targets *targets, struct run *run);
void catalog__free(struct catalog *catalog);

/* The file behind a mapping in thread `tid`, read and planned if it is new. NULL if it cannot be
 * opened, with errno set. Each success is undone by file__release. */
struct file *catalog__mapped_file(struct catalog *catalog, int tid,
                                  const struct code_mapping *mapping);

/* The same for a file that we have opened. Takes over `fd`. */
struct file *catalog__opened_file(struct catalog *catalog, int fd, const char *path,
                                  const char *root);

void file__release(struct file *file);

/* Probes at old offsets would wreck new code that is copied over the file. While we have a lease,
 * whoever opens it for writing waits for us, and we get SIGIO. Not every file can have one. */
void file__lease(struct file *file, bool wanted);

/* Whether it is being written to, or has been since it was read. */
bool file__is_changing(const struct file *file);

/* Later mappings of this file get a new entry. */
void catalog__forget(struct catalog *catalog, struct file *file);

/* The same, and closes it. Its routines remain, for the rows that name them. */
void catalog__close(struct catalog *catalog, struct file *file);

/* Closes files with no routine that nobody uses, once there are many. */
void catalog__trim(struct catalog *catalog);

/* NULL if there is none. */
struct target_routine *catalog__routine(const struct catalog *catalog, uint32_t number);
struct target_routine *file__routine_at(const struct file *file, uint64_t offset,
                                        const struct body **body);

/* All routines (struct target_routine), owned by the catalog. */
const GPtrArray *catalog__routines(const struct catalog *catalog);

/* The index under which the profile knows it. */
uint32_t routine__index(const struct target_routine *routine, struct profile *profile);
