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
    int hot_pid;  /* the process that it was last shed for, or 0 */
    bool has_tally;
    /* On a whole node, only the files of the process at fault lose their probes. Their routines
     * then form a branch, with the same number. All branches are chained from the first family. */
    struct family *first, *next;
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

struct routine_body {
    const struct body *body;
    struct target_routine *routine;
};

/* No user's share of the room applies. */
#define ANY_OWNER UINT32_MAX

/* The lost_ns of a file that was never armed. */
#define LOST_FROM_START 1

struct file {
    uint32_t owner; /* the uid whose share of descriptors, probes and links it takes up */
    char *path;
    int fd;
    struct stat identity;
    struct binary *binary; /* NULL if it is not usable ELF */
    GError *fault;         /* why not */
    struct binary_traits traits;
    GPtrArray *plans;
    GPtrArray *routines;        /* struct target_routine */
    GArray *extents;            /* struct routine_body: where their bodies lie, in order */
    const char *implementation; /* as implementation__find names it */
    unsigned users;
    uint64_t idle_ns;  /* since when nothing has used it; 0 if something does */
    uint64_t armed_ns; /* when all its probes were first in place; 0 until then */
    uint64_t lost_ns;  /* since when it cannot be probed; 0 if it can */
    bool crowded_out;  /* it was lost for want of room */
    bool leased;
    bool is_on_overlay;
    uint64_t checked_ns; /* when it was last found unchanged */
};

struct catalog;

struct catalog_listener {
    void (*on_open)(void *context, const struct file *file); /* once it has been read */
    /* Not for a file that has been read again, under a new entry. */
    void (*on_close)(void *context, const struct file *file);
    /* A file with routines is about to be freed, and its probes' numbers with it. */
    void (*on_drop)(void *context, const struct file *file);
    void *context;
};

/* `listener` may be NULL. */
struct catalog *catalog__new(struct targets *targets, struct run *run,
                             const struct catalog_listener *listener);
void catalog__free(struct catalog *catalog);

/* The file behind a mapping in thread `tid`, read and planned if it is new. NULL if it cannot be
 * opened, with errno set. Each success is undone by file__release. One that is known is checked for
 * changes, unless it has been since `mapped_ns`. */
struct file *catalog__mapped_file(struct catalog *catalog, int tid,
                                  const struct code_mapping *mapping, uint64_t mapped_ns,
                                  uint32_t owner);

/* The same for a file that we have opened. Takes over `fd`. */
struct file *catalog__opened_file(struct catalog *catalog, int fd, const char *path,
                                  const char *root);

void file__release(struct file *file);

/* Probes at old offsets would wreck new code that is copied over the file. While we have a lease,
 * whoever opens it for writing waits for us, and we get SIGIO. Not every file can have one. */
void file__lease(struct file *file, bool wanted);

/* Whether it is being written to, or has been since it was read. */
bool file__is_changing(const struct file *file);

bool file__is_deleted(const struct file *file);

/* An overlay file system keeps a file's number when it copies it up, but the copy needs probes of
 * its own. The old ones stay, for the processes that map the original. */
bool file__may_be_copied_up(const struct file *file);

/* Later mappings of this file get a new entry. */
void catalog__forget(struct catalog *catalog, struct file *file);

/* The same, and closes it. Its routines remain until it is trimmed. */
void catalog__close(struct catalog *catalog, struct file *file);

/* Frees the files that nobody has used for a while, so that they can be deleted and unmounted. */
void catalog__trim(struct catalog *catalog);

/* Lets later mappings try again with the files that found no room. */
void catalog__give_second_chance(struct catalog *catalog);

/* Those of the family's routines that are in `files` (a set), as a family. NULL if there is none.
 */
struct family *family__narrow(struct family *family, GHashTable *files);

/* NULL if there is none. */
struct target_routine *catalog__routine(const struct catalog *catalog, uint32_t number);
struct target_routine *file__routine_at(const struct file *file, uint64_t offset,
                                        const struct body **body);

/* All routines (struct target_routine), owned by the catalog. */
const GPtrArray *catalog__routines(const struct catalog *catalog);

/* How many there have been. */
unsigned catalog__found(const struct catalog *catalog);

/* How many files have found no room for their probes. */
unsigned catalog__refused(const struct catalog *catalog);

/* The index under which the profile knows it. */
uint32_t routine__index(const struct target_routine *routine, struct profile *profile);
