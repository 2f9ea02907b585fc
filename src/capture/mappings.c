#include "capture/mappings.h"

#include "base/clock.h"
#include "capture/notes.h"

#include <errno.h>

static void note_unreadable(struct scope *scope, struct tracked *process, const char *path,
                            int cause, uint64_t time_ns)
{
    struct gap gap = {.library = profile__library(scope->collector.profile, path),
                      .routine = PROFILE_NONE,
                      .reason = GAP_UNPROBED};

    notes__add(scope->collector.run, "%s could not be probed: %s.", path,
               cause == ESTALE || cause == ENOENT
                   ? "it was deleted or replaced, and the mapped copy could not be reached"
                   : g_strerror(cause));
    scope->unreadable_files++;
    outages__add(scope->outages, process->record, gap, time_ns, G_MAXINT64);
}

/* The kernel maps the program first. */
static void note_executable(struct tracked *process, const struct file *file, const char *path)
{
    if (process->has_executable || !file || !file->traits.is_program)
        return;
    process->has_executable = true;
    tracked__name(process, NULL, proc__plain_path(path));
}

static void add_use(struct scope *scope, struct tracked *process, struct file *file,
                    const char *path, uint64_t time_ns, bool loading)
{
    /* Until an exec is complete, it cannot be told whether the process is to be excluded. */
    bool undecided = scope->node && tracked__is_in_exec(process);

    if (scope->node && !process->watched && !undecided)
        scope__label_soon(scope, process);
    if (process->excluded && !undecided) {
        tracked__drop_uses(process);
        return;
    }

    struct use *use = tracked__use(process, file, time_ns);
    if (scope->node && !use->path && !g_str_equal(path, file->path))
        use->path = proc__plain_path(path);
    use->loading |= loading && use->since_ns == time_ns;
    if (!undecided)
        probes__want(scope->probes, file, process->pid);
}

void mappings__want_probes(struct scope *scope, const struct tracked *process)
{
    for (unsigned i = 0; i < process->uses->len; i++) {
        const struct use *use = &g_array_index(process->uses, struct use, i);

        if (!use->until_ns)
            probes__want(scope->probes, use->file, process->pid);
    }
}

/* A process that has ended no longer shows us its container's files, but its ancestors may. */
static struct file *find_file(const struct scope *scope, const struct tracked *process, int tid,
                              const struct code_mapping *code, uint64_t time_ns)
{
    struct catalog *catalog = scope->collector.catalog;
    uint32_t owner = scope->node ? process->uid : ANY_OWNER;
    struct file *file = catalog__mapped_file(catalog, tid, code, time_ns, owner);
    struct code_mapping by_path = *code;
    int cause = errno;

    if (file || (cause != ENOENT && cause != ESTALE))
        return file;
    by_path.start = by_path.end = 0;
    for (int i = 0; !file && i < MAX_ANCESTORS && (process = scope__find(scope, process->parent));
         i++)
        file = catalog__mapped_file(catalog, process->tid, &by_path, time_ns, owner);
    errno = cause;
    return file;
}

void mappings__add(struct scope *scope, struct tracked *process, int tid,
                   const struct code_mapping *code, uint64_t time_ns, bool loading)
{
    struct mapping mapping = {code->start, code->end, code->offset, time_ns, NULL};
    uint64_t start_ns = clock__now();

    scope__recheck(scope, process->pid);
    process->has_trampoline |= g_str_equal(code->path, "[uprobes]");
    if (!proc__is_file(code))
        return;
    mapping.file = find_file(scope, process, tid, code, loading ? time_ns : start_ns);
    if (!mapping.file)
        note_unreadable(scope, process, code->path, errno, time_ns);
    tracked__map(process, &mapping);
    scope->collector.run->costs.arm_ns += clock__now() - start_ns;

    struct file *file = mapping.file;
    if (file && file->traits.gpu)
        notes__add(scope->collector.run, "%s is loaded: time on the GPU is not in this report.",
                   file->path);
    note_executable(process, file, code->path);
    if (file && (file->routines->len || file->lost_ns))
        add_use(scope, process, file, code->path, time_ns, loading);
}

void mappings__read(struct scope *scope, struct tracked *process, uint64_t since_ns)
{
    g_autoptr(GArray) mappings =
        tracked__find_thread(process) ? proc__code_mappings(process->tid) : NULL;

    if (!mappings && errno == EACCES)
        notes__add(scope->collector.run, "The libraries of process %d could not be seen: %s.",
                   process->pid, g_strerror(errno));
    for (unsigned i = 0; mappings && i < mappings->len; i++)
        mappings__add(scope, process, process->tid,
                      &g_array_index(mappings, struct code_mapping, i), since_ns, false);

    if (mappings && mappings->len)
        process->read_ns = clock__now();

    char *comm = proc__comm(process->pid);
    if (comm) {
        g_free(process->record->comm);
        process->record->comm = comm;
    }
}
