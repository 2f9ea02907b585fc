/* The loaded BPF programs and their maps. */
#pragma once

#include "capture/features.h"
#include "maps.h"

#include <stdint.h>

#define DEFAULT_TABLE_ROWS 40960

struct kernel {
    enum backend backend;
    struct control *control; /* shared with the BPF programs */
    int session_program, tick_program;
    struct {
        int kill_switch, probes, cookies, processes, grants, standings, known_files,
            static_programs;
        int cuts, threads, rows, callers, events, samples;
        int shapes, recipes, plans, companions;
    } maps;
    uint32_t last_link;
    bool has_recipe[MAX_RECIPES];
    uint64_t stopped_ns; /* when all probes were last detached */
    struct peak_bpf *object, *annex;
};

struct kernel_options {
    enum backend backend;
    uint32_t rows; /* the other tables are sized in proportion */
    bool with_mpi;
    /* Its tables take memory as they fill, where the kernel can. An entry may then be lost, and
     * counted as such, when memory is short. */
    bool whole_node;
    bool with_trace;
};

/* NULL means an error. */
struct kernel *kernel__load(const struct kernel_options *options, GError **error);
void kernel__free(struct kernel *kernel);

/* The program for links that see no return, or a negative errno. Most captures with sessions have
 * no such link, and verifying takes long, so there it is loaded at the first call. */
int kernel__entry_program(struct kernel *kernel);

/* From now on the scope follows fork, exec and exit. */
bool kernel__follow_processes(struct kernel *kernel, GError **error);

/* And from now on, moves between cgroups. */
bool kernel__follow_cgroups(struct kernel *kernel, GError **error);

/* On a whole node with sessions: from now on a grant ends with any change to its process's code.
 * False if the kernel cannot tell. */
bool kernel__guard_grants(struct kernel *kernel);

/* Has every thread look up its grant again. */
void kernel__renew_grants(struct kernel *kernel);

struct kill_switch kernel__read_switch(const struct kernel *kernel);
void kernel__set_switch(struct kernel *kernel, enum switch_state state);

/* The times that CUT_KEY describes; 0 for one that has not come. */
void kernel__set_cut(struct kernel *kernel, uint32_t routine, uint16_t times, uint64_t time_ns);
void kernel__forget_cuts(struct kernel *kernel, uint32_t first_routine, uint32_t last_routine);
uint64_t kernel__cut(const struct kernel *kernel, uint32_t routine, uint16_t times);

/* Calls `visit` on a copy of each thread's state. */
void kernel__each_thread(const struct kernel *kernel,
                         void (*visit)(void *context, struct thread_state *thread), void *context);

/* The keys of a map, which the caller owns. */
GArray *kernel__keys(int map, size_t key_size);
