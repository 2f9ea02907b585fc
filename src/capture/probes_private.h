/* What probes.c, dealing.c and landings.c share. */
#pragma once

#include "capture/probes.h"

/* After a kill -9 the kernel closes our links one by one, at up to 90 ms each. Past the first
 * number only a new file gets any, and past the second not even that. */
#define MAX_LINKS 72
#define LAST_LINK 100

struct armed_file {
    struct file *file;
    GPtrArray *buckets;
    struct bucket *landings; /* among them, once there are any */
    uint64_t idle_ns; /* since when no process has wanted or mapped the file; 0 if one does */
    bool with_returns;
};

struct probes {
    struct arming arming;
    struct catalog *catalog;
    struct run *run;
    locate_function *locate;
    void *context;
    GHashTable *files; /* struct file -> struct armed_file */
    GQueue queue;      /* struct bucket */
    unsigned buckets;
    uint64_t unprobed_files;
    bool paused;
};

#define FOR_EACH_FILE(probes, armed)                                                               \
    GHashTableIter files;                                                                          \
    g_hash_table_iter_init(&files, (probes)->files);                                               \
    for (struct armed_file * (armed); g_hash_table_iter_next(&files, NULL, (void **)&(armed));)

/* The file's entry, with its routines dealt into buckets and queued if it is new. */
struct armed_file *probes__armed_file(struct probes *probes, struct file *file);
bool probes__has_room_for(struct probes *probes, const struct file *file);
struct bucket *probes__add_bucket(struct probes *probes, struct armed_file *armed);
void probes__want_in_process(struct probes *probes, struct bucket *bucket, int pid);

/* Renewing also marks the bucket's links as out of date. */
void probes__enqueue(struct probes *probes, struct bucket *bucket, bool urgent);
void probes__renew(struct probes *probes, struct bucket *bucket, bool urgent);

/* At once, whatever the queue holds. */
void probes__attach(struct probes *probes, struct bucket *bucket);

/* Puts the file's routines in new buckets, and queues those. */
void dealing__deal_file(struct probes *probes, struct armed_file *armed);

/* A family that was hot once gets a link of its own, which the next shedding simply closes. */
void dealing__isolate(struct probes *probes, struct bucket *shared, const struct family *family);

void landings__renew(struct probes *probes, const struct family *family);

/* Drops those for the routines of a file that is being given up. */
void landings__forget(struct probes *probes, const struct file *file);

/* Call just before the link is detached. */
void landings__adopt_orphans(struct probes *probes, uint32_t link);
