/* Made-up snapshots, and ways to look at what the view makes of them. */
#pragma once

#include "../profile/builders.h"
#include "top/browser.h"
#include "top/layout.h"

typedef struct history history_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(history_t, history__free)

static inline struct snapshot *scene_at(unsigned seconds)
{
    struct snapshot *snapshot = snapshot__new(example("node7"));

    first_run(snapshot->profile)->wall_ns = seconds * SECOND;
    return snapshot;
}

/* Returns its first thread. */
static inline struct thread *cast(struct snapshot *snapshot, int pid, const char *job)
{
    struct process *process = add_process(snapshot->profile, pid);

    process->job = g_strdup(job);
    process->user = g_strdup("ada");
    process->running = true;
    return add_thread(process, pid);
}

static inline struct process *last_cast(const struct snapshot *snapshot)
{
    const GPtrArray *processes = snapshot->profile->processes;

    return processes->pdata[processes->len - 1];
}

/* A process whose calls of one routine have taken a millisecond each. */
static inline struct tally *cast_calls(struct snapshot *snapshot, int pid, const char *job,
                                       const char *name, uint64_t calls)
{
    return add_calls(cast(snapshot, pid, job), blas(snapshot->profile, name), calls, MILLISECOND);
}

/* Frees the snapshot. */
static inline void play(struct history *history, struct snapshot *snapshot)
{
    history__add(history, snapshot);
    snapshot__free(snapshot);
}

static inline struct history *started_history(void)
{
    struct history *history = history__new();

    play(history, scene_at(0));
    return history;
}

/* Frees the text. Spaces are compared loosely: any run of them is one, and none starts a line. */
static inline void assert_shows(char *text, const char *part)
{
    g_autoptr(GString) loose = g_string_new("\n");

    for (const char *at = text; *at; at++)
        if (*at != ' ' || !g_ascii_isspace(loose->str[loose->len - 1]))
            g_string_append_c(loose, *at);
    g_free(text);
    assert_contains(loose->str, part);
}

static inline char *plain(const struct history *history, enum view view)
{
    return layout__plain(history, &(struct query){.view = view}, 200);
}
