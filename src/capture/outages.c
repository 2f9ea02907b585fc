#include "capture/outages.h"

struct outage {
    struct family *family;
    enum gap_reason reason;
    uint64_t from_ns;
};

struct outages {
    struct profile *profile;
    GHashTable *processes;
    GArray *open; /* struct outage */
    uint64_t start_ns;
};

struct outages *outages__new(struct profile *profile, GHashTable *processes)
{
    struct outages *outages = g_new(struct outages, 1);

    *outages = (struct outages){profile, processes,
                                g_array_new(FALSE, FALSE, sizeof(struct outage)), UINT64_MAX};
    return outages;
}

void outages__free(struct outages *outages)
{
    g_array_unref(outages->open);
    g_free(outages);
}

void outages__start(struct outages *outages, uint64_t start_ns)
{
    outages->start_ns = start_ns;
}

void outages__add(const struct outages *outages, struct process *record, struct gap gap,
                  uint64_t from_ns, uint64_t to_ns)
{
    from_ns = MAX(from_ns, outages->start_ns);
    if (from_ns >= to_ns)
        return;
    gap.from_ns = from_ns - outages->start_ns;
    gap.length_ns = to_ns - from_ns;
    process__add_gap(record, &gap);
}

static void add_during_use(const struct outages *outages, struct process *record,
                           const struct use *use, struct gap gap, uint64_t from_ns, uint64_t to_ns)
{
    gap.library = profile__library(outages->profile, use->file->path);
    outages__add(outages, record, gap, MAX(from_ns, use->since_ns),
                 use->until_ns ? MIN(to_ns, use->until_ns) : to_ns);
}

static void apply(const struct outages *outages, const struct tracked *process,
                  struct process *record, const struct outage *outage, uint64_t to_ns)
{
    struct gap gap = {PROFILE_NONE, PROFILE_NONE, outage->reason, outage->family != NULL, 0, 0};

    if (!outage->family && process->uses->len)
        outages__add(outages, record, gap, MAX(outage->from_ns, process->start_ns), to_ns);
    for (unsigned i = 0; outage->family && i < process->uses->len; i++) {
        const struct use *use = &g_array_index(process->uses, struct use, i);

        for (unsigned j = 0; j < outage->family->routines->len; j++) {
            const struct target_routine *routine = outage->family->routines->pdata[j];

            if (routine->file != use->file)
                continue;
            gap.routine = routine__index(routine, outages->profile);
            add_during_use(outages, record, use, gap, outage->from_ns, to_ns);
        }
    }
}

static struct outage *find_open(const struct outages *outages, const struct family *family)
{
    for (unsigned i = 0; i < outages->open->len; i++)
        if (g_array_index(outages->open, struct outage, i).family == family)
            return &g_array_index(outages->open, struct outage, i);
    return NULL;
}

void outages__open(struct outages *outages, struct family *family, enum gap_reason reason,
                   uint64_t from_ns)
{
    struct outage outage = {family, reason, from_ns};

    if (!find_open(outages, family))
        g_array_append_val(outages->open, outage);
}

void outages__close(struct outages *outages, struct family *family, uint64_t to_ns)
{
    struct outage *outage = find_open(outages, family);
    GHashTableIter processes;

    if (!outage)
        return;
    g_hash_table_iter_init(&processes, outages->processes);
    for (void *process; g_hash_table_iter_next(&processes, NULL, &process);)
        apply(outages, process, ((struct tracked *)process)->record, outage, to_ns);
    g_array_remove_index_fast(outages->open, outage - (struct outage *)(void *)outages->open->data);
}

static void finish_use(const struct outages *outages, struct process *record, const struct use *use,
                       uint64_t end_ns)
{
    const struct file *file = use->file;
    struct gap late = {.routine = PROFILE_NONE, .reason = GAP_LATE, .sampled = true};
    struct gap unprobed = {.routine = PROFILE_NONE, .reason = GAP_UNPROBED};
    uint64_t armed_ns = file->traits.runtime ? use->armed_ns : file->armed_ns;

    if (use->missed || file->lost_ns)
        add_during_use(outages, record, use, unprobed, use->missed ? 0 : file->lost_ns, end_ns);
    if (!use->held && !use->missed && file->lost_ns != LOST_FROM_START)
        add_during_use(outages, record, use, late, 0, armed_ns ? MIN(armed_ns, end_ns) : end_ns);
}

void outages__complete(const struct outages *outages, const struct tracked *process,
                       struct process *record, uint64_t end_ns)
{
    for (unsigned i = 0; i < outages->open->len; i++)
        apply(outages, process, record, &g_array_index(outages->open, struct outage, i), end_ns);
    for (unsigned i = 0; i < process->uses->len; i++)
        finish_use(outages, record, &g_array_index(process->uses, struct use, i), end_ns);
}

/* Samples can find a call that was entered before recording began. */
static void mark_uncounted_calls(const struct profile *profile, struct process *record)
{
    for (unsigned i = 0; i < record->threads->len; i++) {
        const GArray *tallies = ((struct thread *)record->threads->pdata[i])->tallies;

        for (unsigned j = 0; j < tallies->len; j++) {
            const struct tally *tally = &g_array_index(tallies, struct tally, j);
            const struct routine *routine = profile->routines->pdata[tally->routine];
            struct gap late = {routine->library, tally->routine, GAP_LATE, true, 0, 0};
            bool covered = tally->calls;

            for (unsigned k = 0; !covered && k < record->gaps->len; k++) {
                const struct gap *gap = &g_array_index(record->gaps, struct gap, k);

                covered = gap->routine == tally->routine ||
                          (gap->routine == PROFILE_NONE && gap->library == routine->library);
            }
            if (!covered)
                process__add_gap(record, &late);
        }
    }
}

/* The indices of the routines that have been shed and never called, though another spelling was. */
static GHashTable *find_idle_spellings(struct profile *profile, const GPtrArray *shed_families)
{
    GHashTable *idle = g_hash_table_new(NULL, NULL);

    for (unsigned i = 0; i < shed_families->len; i++) {
        const struct family *family = shed_families->pdata[i];

        for (unsigned j = 0; family->has_tally && j < family->routines->len; j++) {
            const struct target_routine *routine = family->routines->pdata[j];

            if (!routine->has_tally)
                g_hash_table_add(idle, GUINT_TO_POINTER(routine__index(routine, profile)));
        }
    }
    /* Another file at the same path may have had calls under that index. */
    for (unsigned i = 0; g_hash_table_size(idle) && i < profile->processes->len; i++) {
        const GPtrArray *threads = ((struct process *)profile->processes->pdata[i])->threads;

        for (unsigned j = 0; j < threads->len; j++) {
            const GArray *tallies = ((struct thread *)threads->pdata[j])->tallies;

            for (unsigned k = 0; k < tallies->len; k++)
                g_hash_table_remove(
                    idle, GUINT_TO_POINTER(g_array_index(tallies, struct tally, k).routine));
        }
    }
    return idle;
}

void outages__tidy(const struct outages *outages, const GPtrArray *shed_families)
{
    g_autoptr(GHashTable) idle = find_idle_spellings(outages->profile, shed_families);

    for (unsigned i = 0; i < outages->profile->processes->len; i++) {
        struct process *record = outages->profile->processes->pdata[i];

        for (unsigned j = record->gaps->len; j-- > 0;)
            if (g_hash_table_contains(
                    idle, GUINT_TO_POINTER(g_array_index(record->gaps, struct gap, j).routine)))
                g_array_remove_index(record->gaps, j);
        mark_uncounted_calls(outages->profile, record);
    }
}
