/* A live process of the scope: its code, and the record that its figures go into. */
#pragma once

#include "capture/catalog.h"
#include "maps.h"
#include "procs/cgroup.h"

struct mapping {
    uint64_t start, end, offset;
    uint64_t since_ns;
    struct file *file; /* NULL if it could not be opened */
};

/* The time for which the process had a file with targets mapped. */
struct use {
    struct file *file;
    char *path; /* as this process knows the file, if that is not as the first one did; or NULL */
    uint64_t since_ns, until_ns; /* until_ns is 0 while it lasts */
    uint64_t armed_ns;           /* when its probes reached this process; 0 until that is known */
    bool loading;                /* none of its code has run, if the process is at the gate now */
    bool held;                   /* the process waited at the gate until it was armed */
    bool missed;                 /* its probes never reached this process */
};

enum vetting {
    VETTED,
    CODE_CHANGED,
    CODE_MEASURED, /* its size is in code_pages */
};

struct tracked {
    int pid;
    int tid; /* a thread through which to see its memory */
    uint64_t start_ns;
    uint64_t exec_ns;  /* when its latest exec began */
    uint64_t image_ns; /* the same, once that exec is complete */
    uint32_t execs;
    GArray *mappings; /* struct mapping, oldest first */
    GArray *uses;     /* struct use */
    enum vetting vetting;
    uint32_t code_pages;
    bool has_trampoline;
    int parent; /* 0 if it is not known */
    uint32_t uid;
    struct membership membership;
    char *claimed_job;        /* what its environment says; NULL for none */
    GString *environment;     /* the pieces of it that have come, until it is whole; or NULL */
    bool asked;               /* the BPF side wants it vetted, and has since its latest exec */
    bool in_maps;             /* we have given it a grant or a standing */
    bool labelled;            /* its environment has been read since its latest exec */
    bool has_executable;      /* and its program has been found */
    bool shown;               /* a snapshot has held a copy of its record */
    bool shown_working;       /* and that copy had calls or samples */
    bool watched, excluded;   /* on a whole node: what the BPF programs have been told */
    uint64_t read_ns;         /* when its mappings were last read from /proc */
    uint64_t missed_since_ns; /* when it was first found gone, with news of it missing; or 0 */
    bool exited;              /* but the ends of some of its threads have yet to be reported */
    uint32_t ended_threads;
    struct process_state last_state;   /* as its exit reported it; all 0 until then */
    uint64_t held_ns;                  /* at the gate, in all */
    uint64_t held_credited_ns;         /* the part that was taken out of a thread's run time */
    GHashTable *callees;               /* return address -> the address called there */
    GHashTable *sampled;               /* tid -> whether it was seen in the program's own code */
    char *next_comm, *next_executable; /* for the record, once an exec is complete */
    struct process *record;
};

struct tracked *tracked__new(int pid, uint64_t start_ns);

/* Frees all but the record. */
void tracked__free(struct tracked *process);

/* Takes over the caller's hold on the mapping's file. */
void tracked__map(struct tracked *process, const struct mapping *mapping);

bool tracked__is_in_exec(const struct tracked *process);

/* Whether its record has anything to say. */
bool tracked__has_news(const struct tracked *process);

/* Takes over the names that are not NULL. */
void tracked__name(struct tracked *process, char *comm, char *executable);

/* Gives a process that is in an exec a new record, in place of one that was taken. */
void tracked__restart(struct tracked *process, uint64_t start_ns);

/* Returns the record, or in its place one that names each library by this process's own path. */
struct process *tracked__own_paths(const struct tracked *process, struct process *record,
                                   struct profile *profile);

/* Forgets the code from before its latest exec. */
void tracked__finish_exec(struct tracked *process);

void tracked__inherit(struct tracked *child, const struct tracked *parent);

/* Lets go of the files with targets, as if it had never mapped them. */
void tracked__drop_uses(struct tracked *process);

/* Notes that it uses the file from `since_ns` on. The pointer holds until the next call. */
struct use *tracked__use(struct tracked *process, struct file *file, uint64_t since_ns);

/* NULL if no file that we know is mapped there. */
struct file *tracked__locate(const struct tracked *process, uint64_t address, uint64_t *offset);

/* 0 if that part of the file is not mapped. */
uint64_t tracked__address_of(const struct tracked *process, const struct file *file,
                             uint64_t offset);

/* Makes sure that `tid` is a thread that still runs. False if none does. */
bool tracked__find_thread(struct tracked *process);
