#include "capture/callers.h"

#include "base/clock.h"
#include "capture/resolver.h"
#include "capture/sizes.h"
#include "timing.h"

#include <bpf/bpf.h>
#include <string.h>

#define SWEEP_GAP_NS SECOND

/* What a row had not added to its latest caller and shape when it was read. */
struct latest {
    struct caller_key caller;
    struct row_part shape;
    struct call_sums caller_sums, shape_sums;
    uint32_t flushes;
};

struct callers {
    struct collector *collector;
    struct resolver *resolver;
    GArray *latest; /* struct latest, of the thread that is being read */
    uint64_t swept_ns;
};

struct callers *callers__new(struct collector *collector)
{
    struct callers *callers = g_new0(struct callers, 1);

    callers->collector = collector;
    callers->resolver = resolver__new();
    callers->latest = g_array_new(FALSE, FALSE, sizeof(struct latest));
    return callers;
}

void callers__free(struct callers *callers)
{
    if (!callers)
        return;
    resolver__free(callers->resolver);
    g_array_unref(callers->latest);
    g_free(callers);
}

static void sweep_plans(struct callers *callers)
{
    struct kernel *kernel = callers->collector->kernel;

    if (!kernel->control->has_plans || clock__now() < callers->swept_ns + SWEEP_GAP_NS)
        return;
    sizes__sweep_plans(kernel);
    callers->swept_ns = clock__now();
}

void callers__resolve(struct callers *callers, struct profile *profile, bool may_wait)
{
    if (!may_wait)
        sweep_plans(callers);
    resolver__fill(callers->resolver, profile, may_wait);
}

void callers__look_ahead(struct callers *callers)
{
    resolver__advance(callers->resolver);
}

uint32_t callers__place(struct collector *collector, const struct tracked *process,
                        uint64_t address)
{
    struct place place = {.library = PROFILE_NONE};

    if (!address)
        return PROFILE_NONE;

    /* A return address can lie just past the end of the code. */
    const struct file *file = tracked__locate(process, address - 1, &place.offset);
    place.offset = file ? place.offset + 1 : 0;
    if (file && !resolver__ask(collector->callers->resolver, file, place.offset, process->tid))
        return PROFILE_NONE;
    if (file)
        place.library = profile__library(collector->profile, file->path);
    return profile__place(collector->profile, &place);
}

/* Padding is part of the key. */
static void start_site(struct call_site *site, struct collector *collector,
                       const struct target_routine *routine, const struct target_routine *parent)
{
    memset(site, 0, sizeof(*site));
    site->routine = routine__index(routine, collector->profile);
    site->parent = parent ? routine__index(parent, collector->profile) : PROFILE_NONE;
    site->place = PROFILE_NONE;
}

void callers__add_sample(struct collector *collector, struct tracked *process,
                         const struct target_routine *routine, const struct target_routine *parent,
                         uint64_t return_address, uint64_t weight_ns)
{
    struct call_site site;

    start_site(&site, collector, routine, parent);
    site.place = callers__place(collector, process, return_address);
    sampled__add(&site.sampled, weight_ns);
    process__add_detail(process->record, DETAIL_CALL_SITE, &site);
}

void callers__take_row(const struct harvest *harvest, struct target_routine *routine,
                       const struct row *row, struct tally *part)
{
    uint64_t key = ROW_KEY(harvest->summary->id, routine->number);
    struct latest latest = {
        .caller = {key, row->caller},
        .shape = {key, row->shape_entry},
        .caller_sums = row->caller_sums,
        .shape_sums = row->shape_sums,
        .flushes = row->flushes,
    };

    g_array_append_val(harvest->collector->callers->latest, latest);
    part->sized_calls += sizes__shapeless_calls(routine, row);
    if (!row->unplaced_calls)
        return;

    struct call_site site;
    start_site(&site, harvest->collector, routine, NULL);
    site.calls = row->unplaced_calls;
    process__add_detail(harvest->record, DETAIL_CALL_SITE, &site);
}

/* NULL if the entry is only to be freed. */
static struct target_routine *routine_to_show(const struct harvest *harvest, uint64_t row_key)
{
    return harvest->thread ? catalog__routine(harvest->collector->catalog, ROUTINE_OF_ROW(row_key))
                           : NULL;
}

static void take_caller(const struct harvest *harvest, const struct caller_key *key,
                        const struct call_sums *sums)
{
    struct collector *collector = harvest->collector;
    struct target_routine *routine = routine_to_show(harvest, key->row);
    struct call_site site;
    uint64_t offset;

    if (!routine || (!sums->calls && !sums->ns))
        return;
    start_site(&site, collector, routine, catalog__routine(collector->catalog, key->origin.parent));
    site.place = callers__place(collector, harvest->process, key->origin.address);
    site.calls = sums->calls;
    site.timed_calls = sums->timed_calls;
    site.total_ns = sums->ns;
    process__add_detail(harvest->record, DETAIL_CALL_SITE, &site);
    if (key->origin.is_nested)
        return;

    const struct file *file = tracked__locate(harvest->process, key->origin.address, &offset);
    struct tally *tally = collect__tally(collector, harvest->thread, routine);

    /* Code in no file, as a JIT compiler makes, is the program's. */
    if (!key->origin.address)
        tally->unplaced_calls += sums->calls;
    else if (file && file->traits.numerical)
        tally->library_calls += sums->calls;
}

void callers__take_open_call(const struct harvest *harvest, const struct target_routine *routine,
                             const struct row *row)
{
    struct caller_key key = {routine->number, row->caller};

    take_caller(harvest, &key, &row->caller_sums);
}

static void take_shape(const struct harvest *harvest, uint64_t row_key,
                       const struct shape_entry *entry)
{
    struct target_routine *routine = routine_to_show(harvest, row_key);

    if (routine)
        sizes__take(harvest, routine, entry,
                    collect__tally(harvest->collector, harvest->thread, routine));
}

/* A thread that runs on may have added the row's sums to the entry since the row was read. */
static bool lacks_sums(uint32_t flushed, const struct latest *latest)
{
    return (int32_t)(flushed - latest->flushes) <= 0;
}

static void take_latest(const struct harvest *harvest, const struct latest *latest)
{
    const struct kernel *kernel = harvest->collector->kernel;
    struct caller caller = {.flushed = latest->flushes};
    struct shape_entry shape;

    bpf_map_lookup_elem(kernel->maps.callers, &latest->caller, &caller);
    if (lacks_sums(caller.flushed, latest))
        call_sums__add(&caller.sums, &latest->caller_sums);
    take_caller(harvest, &latest->caller, &caller.sums);

    if (!latest->shape.part || bpf_map_lookup_elem(kernel->maps.shapes, &latest->shape, &shape))
        return;
    if (lacks_sums(shape.flushed, latest))
        shape_entry__add(&shape, &latest->shape_sums);
    take_shape(harvest, latest->shape.row, &shape);
}

static const struct latest *latest_of(const struct harvest *harvest, uint64_t row_key)
{
    const GArray *all = harvest->collector->callers->latest;

    for (unsigned i = 0; i < all->len; i++)
        if (g_array_index(all, struct latest, i).caller.row == row_key)
            return &g_array_index(all, struct latest, i);
    return NULL;
}

/* False at the end of a chain. */
static bool read_link(const struct harvest *harvest, int map, struct occupancy *occupancy,
                      const void *key, void *entry)
{
    if (bpf_map_lookup_elem(map, key, entry))
        return false;
    if (!harvest->goes_on && !bpf_map_delete_elem(map, key))
        __atomic_fetch_sub(&occupancy->used, 1, __ATOMIC_RELAXED);
    return true;
}

static void take_chains(const struct harvest *harvest)
{
    const struct kernel *kernel = harvest->collector->kernel;
    struct control *control = kernel->control;
    struct caller caller;
    struct shape_entry shape;

    for (struct caller_key key = harvest->summary->last_caller;
         key.row && read_link(harvest, kernel->maps.callers, &control->callers, &key, &caller);
         key = caller.previous) {
        const struct latest *latest = latest_of(harvest, key.row);

        if (latest && memcmp(&latest->caller, &key, sizeof(key)) != 0)
            take_caller(harvest, &key, &caller.sums);
    }
    for (struct row_part key = harvest->summary->last_shape;
         key.row && read_link(harvest, kernel->maps.shapes, &control->shapes, &key, &shape);
         key = shape.previous) {
        const struct latest *latest = latest_of(harvest, key.row);

        if (latest && latest->shape.part != key.part)
            take_shape(harvest, key.row, &shape);
    }
}

/* Its entries are read later than its row, and may be some calls ahead. */
static void keep_within_calls(struct thread *thread)
{
    for (unsigned i = 0; i < thread->tallies->len; i++) {
        struct tally *tally = &g_array_index(thread->tallies, struct tally, i);

        tally->sized_calls = MIN(tally->sized_calls, tally->calls);
        tally->library_calls = MIN(tally->library_calls, tally->calls - tally->unplaced_calls);
    }
}

void callers__collect_thread(const struct harvest *harvest)
{
    struct callers *callers = harvest->collector->callers;

    for (unsigned i = 0; i < callers->latest->len; i++)
        take_latest(harvest, &g_array_index(callers->latest, struct latest, i));
    take_chains(harvest);
    g_array_set_size(callers->latest, 0);
    if (!harvest->goes_on)
        sweep_plans(callers);
    else if (harvest->thread)
        keep_within_calls(harvest->thread);
}
