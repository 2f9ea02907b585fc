/* Tells the BPF side about routines, libraries and gaps. */
#include "capture/mpi_private.h"

#include "base/clock.h"
#include "capture/mpi_launch.h"
#include "capture/mpi_signatures.h"
#include "sites/mpi_layout.h"

#include <bpf/bpf.h>
#include <peak.skel.h>

#define LONGEST_COMMAND 4096

static void free_member(void *pointer)
{
    struct mpi_member *member = pointer;

    g_free(member->world);
    g_free(member->command);
    g_clear_pointer(&member->waiting, process__free);
    g_clear_pointer(&member->waiting_regions, g_array_unref);
    g_free(member);
}

struct mpi *mpi__new(struct collector *collector)
{
    struct peak_bpf *object = collector->kernel->object;

    if (!object->rodata->with_mpi)
        return NULL;
    for (uint32_t number = 0; number < mpi_signatures__count(); number++) {
        struct mpi_signature signature = mpi_signatures__get(number);

        bpf_map_update_elem(bpf_map__fd(object->maps.mpi_signatures), &number, &signature, BPF_ANY);
    }

    struct mpi *mpi = g_new0(struct mpi, 1);
    mpi->collector = collector;
    mpi->maps.processes = bpf_map__fd(object->maps.mpi_processes);
    mpi->maps.callers = bpf_map__fd(object->maps.mpi_callers);
    mpi->maps.requests = bpf_map__fd(object->maps.mpi_requests);
    mpi->maps.regions = bpf_map__fd(object->maps.mpi_regions);
    mpi->maps.tables[TABLE_ENTRIES] = bpf_map__fd(object->maps.mpi_entries);
    mpi->maps.tables[TABLE_PAIRS] = bpf_map__fd(object->maps.mpi_pairs);
    mpi->maps.tables[TABLE_OVERFLOW] = bpf_map__fd(object->maps.mpi_overflow);
    mpi->members = g_hash_table_new_full(NULL, NULL, NULL, free_member);
    mpi->libraries = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    mpi->shed = g_hash_table_new(NULL, NULL);
    mpi->region_epochs = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    return mpi;
}

void mpi__free(struct mpi *mpi)
{
    if (!mpi)
        return;
    g_hash_table_unref(mpi->members);
    g_hash_table_unref(mpi->libraries);
    g_hash_table_unref(mpi->shed);
    g_array_unref(mpi->region_epochs);
    g_free(mpi);
}

static bool is_mpi(const struct target_routine *routine)
{
    return g_strcmp0(routine->plan->group, "MPI") == 0;
}

uint32_t mpi__call_of(const struct target_routine *routine)
{
    return is_mpi(routine) ? mpi_signatures__number(routine->plan->name) : 0;
}

static unsigned count_routines(const struct file *file)
{
    unsigned count = 0;

    for (unsigned i = 0; i < file->routines->len; i++)
        count += is_mpi(file->routines->pdata[i]);
    return count;
}

static const struct mpi_library *library_of(struct mpi *mpi, const struct file *file)
{
    const struct stat *identity = &file->identity;
    g_autofree char *key = g_strdup_printf("%lx %lx %lx %lx", identity->st_dev, identity->st_ino,
                                           identity->st_ctim.tv_sec, identity->st_ctim.tv_nsec);
    struct mpi_library *library = g_hash_table_lookup(mpi->libraries, key);

    if (!library) {
        library = g_new(struct mpi_library, 1);
        *library = mpi_layout__read(file->binary);
        g_hash_table_insert(mpi->libraries, g_steal_pointer(&key), library);
    }
    return library;
}

/* False if the process has no MPI routines. A tool that wraps them has a file of no known ABI. */
static bool find_layout(struct mpi *mpi, const struct tracked *process, struct mpi_process *entry)
{
    bool found = false;

    for (unsigned i = 0; i < process->uses->len && !entry->layout.abi; i++) {
        const struct use *use = &g_array_index(process->uses, struct use, i);
        unsigned routines = use->until_ns || !use->file->binary ? 0 : count_routines(use->file);

        if (!routines)
            continue;

        const struct mpi_library *library = library_of(mpi, use->file);
        uint64_t address = tracked__address_of(process, use->file, library->code_offset);
        found = true;
        if (address && library->layout.abi) {
            entry->layout = mpi_layout__place(library, address);
            entry->sees_requests = routines >= library->routines;
        }
    }
    return found;
}

static struct mpi_member *new_member(const struct tracked *process, enum mpi_abi abi)
{
    g_auto(GStrv) environment = proc__strings(process->tid, "environ");
    g_auto(GStrv) arguments = proc__strings(process->tid, "cmdline");
    g_autofree char *command = arguments ? g_strjoinv(" ", arguments) : NULL;
    struct mpi_member *member = g_new(struct mpi_member, 1);

    *member = (struct mpi_member){
        .execs = process->execs,
        .abi = abi,
        .world = mpi_launch__world(process->pid, environment),
        .command = command ? g_strndup(command, MIN(strlen(command), LONGEST_COMMAND)) : NULL,
        .size = mpi_launch__size(environment),
    };
    return member;
}

void mpi__on_code(struct mpi *mpi, struct tracked *process)
{
    const struct mpi_member *member = mpi ? mpi__member(mpi, process->pid) : NULL;
    bool is_current = member && member->execs == process->execs;
    struct mpi_process entry = {.execs = process->execs};

    if (!mpi || (is_current && member->abi) || !find_layout(mpi, process, &entry) ||
        (is_current && !entry.layout.abi))
        return;
    if (!bpf_map_update_elem(mpi->maps.processes, &process->pid, &entry, BPF_ANY))
        g_hash_table_insert(mpi->members, GINT_TO_POINTER(process->pid),
                            new_member(process, entry.layout.abi));
}

/* A handle that is kept stays true as long as every call that could hand it out again is seen. */
static unsigned memories_fed_by(const struct family *family)
{
    unsigned memories = 0;

    for (unsigned i = 0; i < family->routines->len; i++) {
        struct mpi_signature signature =
            mpi_signatures__get(mpi__call_of(family->routines->pdata[i]));

        if (signature.request != NO_ARGUMENT)
            memories |= 1 << MEMORY_RECEIVES;
        if (signature.is_persistent || signature.action == ACTION_FREE)
            memories |= 1 << MEMORY_PERSISTENT;
        if (signature.action == ACTION_FREE_COMM)
            memories |= 1 << MEMORY_DUPLICATES;
        if (signature.action == ACTION_PCONTROL)
            memories |= 1 << MEMORY_REGIONS;
    }
    return memories;
}

static void update_epochs(struct mpi *mpi)
{
    __u32 *epochs = mpi->collector->kernel->object->bss->mpi_epochs;
    unsigned unseen = mpi->paused ? ~0u : 0;
    uint64_t now = clock__now();
    GHashTableIter families;

    g_hash_table_iter_init(&families, mpi->shed);
    for (void *memories; g_hash_table_iter_next(&families, NULL, &memories);)
        unseen |= GPOINTER_TO_UINT(memories);
    for (enum mpi_memory memory = 0; memory < MEMORIES; memory++)
        epochs[memory] += (epochs[memory] ^ unseen >> memory) & 1;
    if (epochs[MEMORY_REGIONS] > mpi->region_epochs->len)
        g_array_append_val(mpi->region_epochs, now);
}

void mpi__on_gap(struct mpi *mpi, const struct family *family, bool open)
{
    if (!mpi)
        return;
    if (!family)
        mpi->paused = open;
    else if (open)
        g_hash_table_insert(mpi->shed, (void *)family, GUINT_TO_POINTER(memories_fed_by(family)));
    else
        g_hash_table_remove(mpi->shed, family);
    update_epochs(mpi);
}

void mpi__on_exec(struct mpi *mpi, struct tracked *process, uint32_t execs)
{
    const struct mpi_member *member = mpi && process ? mpi__member(mpi, process->pid) : NULL;

    if (member && member->execs != execs)
        mpi__collect_member(mpi, &(struct harvest){.collector = mpi->collector,
                                                   .process = process,
                                                   .record = process->record});
}
