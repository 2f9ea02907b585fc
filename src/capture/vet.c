#include "capture/vet.h"

#include "base/clock.h"
#include "capture/mpi.h"
#include "capture/notes.h"
#include "capture/specimens.h"

#include <bpf/bpf.h>
#include <sys/sysmacros.h>

#define YOUTH_NS SECOND

static struct use *use_at(const struct tracked *process, unsigned index)
{
    return &g_array_index(process->uses, struct use, index);
}

static bool has_group_routines(const struct file *file)
{
    for (unsigned i = 0; i < file->routines->len; i++)
        if (((struct target_routine *)file->routines->pdata[i])->plan->group)
            return true;
    return false;
}

static char *find_file_hazard(const struct tracked *process)
{
    for (unsigned i = 0; i < process->mappings->len; i++) {
        const struct file *file = g_array_index(process->mappings, struct mapping, i).file;

        if (!file)
            return g_strdup("one of its libraries could not be read");
        if (file->traits.hazard)
            return g_strdup_printf("%s %s", file->path, file->traits.hazard);
    }
    return NULL;
}

/* The caller owns the phrase; NULL if nothing speaks against uretprobes. */
static char *find_hazard(const struct scope *scope, const struct tracked *process)
{
    char *hazard = find_file_hazard(process);

    if (!hazard && scope->collector.kernel->control->seccomp_is_fatal &&
        proc__status(process->tid, "Seccomp") > 0)
        return g_strdup("it runs under seccomp, which on this kernel can kill it at a uretprobe");
    return hazard;
}

/* Returns whether the process may have uretprobes. */
static bool check_hazards(struct scope *scope, struct tracked *process)
{
    g_autofree char *hazard = find_hazard(scope, process);

    if (!hazard)
        return true;
    if (!bpf_map_delete_elem(scope->collector.kernel->maps.grants, &process->pid))
        kernel__renew_grants(scope->collector.kernel);
    for (unsigned i = 0; i < process->uses->len; i++) {
        struct file *file = use_at(process, i)->file;

        if (use_at(process, i)->until_ns || !has_group_routines(file))
            continue;
        probes__want_returns(scope->probes, file);
        notes__add(scope->collector.run,
                   "%s was timed at return instructions, which cost more than uretprobes but are "
                   "safe: %s.",
                   process->record->comm, hazard);
    }
    return false;
}

static void grant(const struct scope *scope, struct tracked *process)
{
    struct grant grant = {process->code_pages - process->has_trampoline, process->execs};

    if (!process->code_pages)
        return;
    process->in_maps = true;
    bpf_map_update_elem(scope->collector.kernel->maps.grants, &process->pid, &grant, BPF_ANY);
}

/* The kernel reports no error when a probe does not reach a process, as after an overlay file
 * system has copied the library up. So look at the process's code. */
static bool lacks_breakpoints(const struct tracked *process, const struct file *file)
{
    for (unsigned i = 0; i < file->routines->len; i++) {
        const struct target_routine *routine = file->routines->pdata[i];
        uint64_t offset = g_array_index(routine->plan->bodies, struct body, 0).entry.offset;
        uint8_t byte;

        if (routine->family->shed_ns || !routine->bucket)
            continue;

        uint64_t address = tracked__address_of(process, file, offset);
        return address && proc__read_memory(process->tid, address, &byte, 1) &&
               byte != BREAKPOINT_BYTE;
    }
    return false;
}

static void check_use(struct scope *scope, struct tracked *process, struct use *use)
{
    const struct file *file = use->file;

    if (use->armed_ns || use->until_ns || file->lost_ns)
        return;
    use->armed_ns = clock__now();
    if (!probes__cover(scope->probes, file, process->pid)) {
        use->missed = true;
        if (tracked__find_thread(process))
            notes__add(scope->collector.run,
                       "%s is probed process by process, and there were too many for all.",
                       file->path);
    } else if (lacks_breakpoints(process, file)) {
        use->missed = true;
        notes__add(scope->collector.run,
                   "%s could not be probed in %s: the process maps another copy than the kernel "
                   "probes, as after an overlay file system's copy-up.",
                   file->path, process->record->comm);
    }
}

/* A young process whose probes are sure to be in place gets its grant from the BPF side, or asks.
 */
static bool can_wait(const struct scope *scope, const struct tracked *process)
{
    if (!scope__is_batching(scope) || process->asked || !process->uses->len ||
        scope->collector.kernel->control->seccomp_is_fatal ||
        clock__now() > process->start_ns + YOUTH_NS)
        return false;
    for (unsigned i = 0; i < process->uses->len; i++) {
        const struct file *file = use_at(process, i)->file;

        if (!file->armed_ns || file->traits.runtime || file->is_on_overlay)
            return false;
    }

    g_autofree char *hazard = find_file_hazard(process);
    return !hazard;
}

void vet__round(struct scope *scope, bool grants, bool armed)
{
    GHashTableIter changed;

    g_hash_table_iter_init(&changed, scope->changed);
    for (void *key; g_hash_table_iter_next(&changed, &key, NULL);) {
        struct tracked *process = key;

        if (can_wait(scope, process)) {
            if (!tracked__is_in_exec(process))
                node__judge(scope->node, process);
            g_hash_table_add(scope->postponed, process);
            g_hash_table_iter_remove(&changed);
            continue;
        }
        if (process->uses->len && (!process->labelled || (scope->node && !process->watched)) &&
            !tracked__is_in_exec(process))
            scope__label(scope, process);
        if (process->uses->len && process->vetting == CODE_CHANGED) {
            bool safe = grants && check_hazards(scope, process);

            process->code_pages = proc__code_pages(process->tid);
            if (!process->code_pages && tracked__find_thread(process))
                process->code_pages = proc__code_pages(process->tid);
            if (!safe)
                process->code_pages = 0;
            process->vetting = CODE_MEASURED;
            continue;
        }
        if (process->uses->len) {
            mpi__on_code(scope->collector.mpi, process);
            grant(scope, process);
        }
        for (unsigned i = 0; armed && i < process->uses->len; i++)
            check_use(scope, process, use_at(process, i));
        process->vetting = VETTED;
        g_hash_table_iter_remove(&changed);
    }
}

void vet__held(struct scope *scope, int pid, uint64_t since_ns)
{
    struct tracked *process = scope__find(scope, pid);

    if (!process)
        return;
    process->held_ns += clock__now() - since_ns;
    for (unsigned i = 0; i < process->uses->len; i++) {
        struct use *use = use_at(process, i);

        use->held |= use->loading && use->armed_ns;
        use->loading = false;
    }
}

void vet__expect(struct scope *scope, struct file *file, bool grants)
{
    struct program_key key = {file->identity.st_ino, file->identity.st_size};
    uint32_t present = 1;

    if (!file->routines->len || file->traits.runtime)
        return;
    probes__want(scope->probes, file, 0);
    if (grants && file->traits.hazard)
        probes__want_returns(scope->probes, file);
    else if (file->traits.is_static)
        bpf_map_update_elem(scope->collector.kernel->maps.static_programs, &key, &present, BPF_ANY);
}

static struct file_key key_of(const struct file *file)
{
    const struct stat *identity = &file->identity;

    return (struct file_key){identity->st_ino, major(identity->st_dev), minor(identity->st_dev)};
}

void vet__add_file(const struct kernel *kernel, const struct file *file)
{
    const struct stat *identity = &file->identity;
    struct file_key key = key_of(file);
    struct known_file known = {identity->st_size, identity->st_mtim.tv_sec,
                               identity->st_mtim.tv_nsec, file->traits.hazard != NULL};

    bpf_map_update_elem(kernel->maps.known_files, &key, &known, BPF_ANY);
}

void vet__remove_file(const struct kernel *kernel, const struct file *file)
{
    struct file_key key = key_of(file);

    bpf_map_delete_elem(kernel->maps.known_files, &key);
}
