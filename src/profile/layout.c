#include "profile/layout.h"

#include "profile/amount.h"
#include "profile/gaps.h"
#include "profile/trace.h"

/* clang-format off */
#define AT(type, member) offsetof(struct type, member)
#define NAMED(name, type, member, kind) {name, AT(type, member), NULL, FIELD_##kind, 0}
#define FIELD(type, member, kind) NAMED(#member, type, member, kind)
#define WITH(type, member, kind, detail) {#member, AT(type, member), NULL, FIELD_##kind, detail}
#define INDEX(type, member, list) WITH(type, member, INDEX, LIST_##list)
#define OPTIONAL(type, member, list) WITH(type, member, OPTIONAL, LIST_##list)
#define CHOICE(type, member, choices) {#member, AT(type, member), choices, FIELD_CHOICE, 0}
#define SIZE(type, member) sizeof(((struct type *)0)->member)
#define LETTERS(type, member) WITH(type, member, LETTERS, SIZE(type, member))
#define COST(member) NAMED(#member, run, costs.member, AMOUNT)
#define EXTREMES(type) \
    WITH(type, min_ns, SHORTEST, AT(type, timed_calls)), \
    WITH(type, max_ns, LONGEST, AT(type, timed_calls))
#define SAMPLED(name, type, member) \
    {name "_ns", AT(type, member) + AT(sampled, ns), NULL, FIELD_AMOUNT, 0}, \
    {name "_variance", AT(type, member) + AT(sampled, variance), NULL, FIELD_REAL, 0}
#define KEY_UP_TO(type, last) sizeof(struct type), AT(type, last) + SIZE(type, last)
/* clang-format on */

static const char *const gap_reasons[] = {
    [GAP_SHED] = "shed",
    [GAP_COST_LIMIT] = "cost_limit",
    [GAP_LATE] = "late",
    [GAP_SUSPENDED] = "suspended",
    [GAP_TABLE_FULL] = "table_full",
    [GAP_UNPROBED] = "unprobed",
    NULL,
};

static const char *const shape_kinds[] = {
    [SHAPE_EXACT] = "exact",     [SHAPE_BUCKETED] = "bucketed", [SHAPE_QUERY] = "query",
    [SHAPE_UNKNOWN] = "unknown", [SHAPE_OTHER] = "other",       NULL,
};

static const char *const mpi_sizes[] = {
    [MPI_SIZE_KNOWN] = "known",
    [MPI_SIZE_NONE] = "none",
    [MPI_SIZE_UNKNOWN] = "unknown",
    [MPI_SIZE_OVERFLOW] = "overflow",
    NULL,
};

static const struct field run_fields[] = {
    FIELD(run, host, TEXT),
    FIELD(run, subject, TEXT),
    FIELD(run, targets, TEXT),
    FIELD(run, backend, TEXT),
    FIELD(run, started, SIGNED),
    FIELD(run, wall_ns, AMOUNT),
    FIELD(run, overhead_limit, REAL),
    FIELD(run, cost_limit_s, REAL),
    FIELD(run, call_cost_ns, AMOUNT),
    FIELD(run, sample_ns, AMOUNT),
    COST(delay_ns),
    COST(arm_ns),
    COST(leave_ns),
    COST(exec_ns),
    COST(copied_bytes),
    COST(probes),
    COST(outside_ns),
    COST(loader_cpu_ns),
    {0},
};

static const struct field note_fields[] = {{.name = "text", .kind = FIELD_TEXT}, {0}};
static const struct field library_fields[] = {{.name = "path", .kind = FIELD_TEXT}, {0}};
static const struct field region_fields[] = {{.name = "name", .kind = FIELD_TEXT}, {0}};

static const struct field routine_fields[] = {
    FIELD(routine, name, TEXT),
    FIELD(routine, group, TEXT),
    INDEX(routine, library, LIBRARIES),
    {0},
};

static const struct field process_fields[] = {
    WITH(process, pid, ID, -1),
    FIELD(process, count, COUNT),
    FIELD(process, run, NUMBER),
    FIELD(process, comm, TEXT),
    FIELD(process, host, TEXT),
    FIELD(process, job, TEXT),
    WITH(process, rank, ID, -1),
    FIELD(process, user, TEXT),
    FIELD(process, uid, SIGNED),
    FIELD(process, executable, TEXT),
    FIELD(process, from_ns, AMOUNT),
    FIELD(process, wall_ns, AMOUNT),
    NAMED("user_ns", process, usage.user_ns, AMOUNT),
    NAMED("system_ns", process, usage.system_ns, AMOUNT),
    NAMED("peak_bytes", process, usage.peak_bytes, AMOUNT),
    NAMED("life_ns", process, usage.life_ns, AMOUNT),
    NAMED("queued_ns", process, usage.queued_ns, AMOUNT),
    FIELD(process, processors, TEXT),
    NAMED("mpi_library", process, mpi.library, TEXT),
    NAMED("mpi_world", process, mpi.world, TEXT),
    NAMED("mpi_command", process, mpi.command, TEXT),
    NAMED("mpi_size", process, mpi.size, NUMBER),
    NAMED("mpi_wall_ns", process, mpi.wall_ns, AMOUNT),
    FIELD(process, overhead_ns, AMOUNT),
    FIELD(process, lost_calls, AMOUNT),
    FIELD(process, lost_threads, AMOUNT),
    {0},
};

static const struct field gap_fields[] = {
    OPTIONAL(gap, library, LIBRARIES),
    OPTIONAL(gap, routine, ROUTINES),
    CHOICE(gap, reason, gap_reasons),
    FIELD(gap, sampled, FLAG),
    FIELD(gap, from_ns, AMOUNT),
    FIELD(gap, length_ns, AMOUNT),
    {0},
};

static const struct field trace_site_fields[] = {
    INDEX(trace_site, routine, ROUTINES),
    OPTIONAL(trace_site, place, PLACES),
    {0},
};

static const struct field trace_loss_fields[] = {
    WITH(trace_loss, tid, ID, 0),
    FIELD(trace_loss, calls, AMOUNT),
    FIELD(trace_loss, from_ns, AMOUNT),
    FIELD(trace_loss, to_ns, AMOUNT),
    FIELD(trace_loss, has_mpi, FLAG),
    FIELD(trace_loss, mpi_from_ns, AMOUNT),
    {0},
};

static const struct field trace_fields[] = {{.name = "events", .kind = FIELD_TEXT}, {0}};

static const struct field thread_fields[] = {
    WITH(thread, tid, ID, -1),
    FIELD(thread, count, COUNT),
    FIELD(thread, worker, FLAG),
    FIELD(thread, run_ns, AMOUNT),
    {0},
};

static const struct field tally_fields[] = {
    INDEX(tally, routine, ROUTINES),
    FIELD(tally, calls, AMOUNT),
    FIELD(tally, library_calls, AMOUNT),
    FIELD(tally, unplaced_calls, AMOUNT),
    FIELD(tally, timed_calls, AMOUNT),
    FIELD(tally, in_progress, AMOUNT),
    FIELD(tally, missed_calls, AMOUNT),
    FIELD(tally, sampled_calls, AMOUNT),
    FIELD(tally, total_ns, AMOUNT),
    FIELD(tally, self_ns, AMOUNT),
    EXTREMES(tally),
    FIELD(tally, overhead_ns, AMOUNT),
    FIELD(tally, correction_ns, AMOUNT),
    SAMPLED("sampled_total", tally, sampled_total),
    SAMPLED("sampled_self", tally, sampled_self),
    SAMPLED("sampled_callees", tally, sampled_callees),
    FIELD(tally, sized_calls, AMOUNT),
    FIELD(tally, bytes, AMOUNT),
    FIELD(tally, flops, REAL),
    FIELD(tally, outer_flops, REAL),
    FIELD(tally, timed_flops, REAL),
    FIELD(tally, flops_ns, AMOUNT),
    WITH(tally, histogram, AMOUNTS, HISTOGRAM_BUCKETS),
    {0},
};

static const struct field untied_fields[] = {
    INDEX(library_time, library, LIBRARIES),
    SAMPLED("time", library_time, time),
    {0},
};

static const struct field slice_fields[] = {
    INDEX(slice, library, LIBRARIES), FIELD(slice, from_ns, AMOUNT),
    FIELD(slice, length_ns, AMOUNT),  FIELD(slice, ns, AMOUNT),
    FIELD(slice, estimated, FLAG),    {0},
};

static const struct field place_fields[] = {
    OPTIONAL(place, library, LIBRARIES), FIELD(place, offset, AMOUNT), FIELD(place, function, TEXT),
    FIELD(place, source, TEXT),          FIELD(place, line, NUMBER),   {0},
};

static const struct field shape_fields[] = {
    INDEX(shape, routine, ROUTINES),
    CHOICE(shape, kind, shape_kinds),
    LETTERS(shape, names),
    LETTERS(shape, options),
    WITH(shape, sizes, AMOUNTS, SHAPE_SIZES),
    FIELD(shape, calls, AMOUNT),
    FIELD(shape, timed_calls, AMOUNT),
    FIELD(shape, total_ns, AMOUNT),
    FIELD(shape, flops, REAL),
    FIELD(shape, timed_flops, REAL),
    {0},
};

static const struct field call_site_fields[] = {
    INDEX(call_site, routine, ROUTINES),    OPTIONAL(call_site, parent, ROUTINES),
    OPTIONAL(call_site, place, PLACES),     FIELD(call_site, calls, AMOUNT),
    FIELD(call_site, timed_calls, AMOUNT),  FIELD(call_site, total_ns, AMOUNT),
    SAMPLED("sampled", call_site, sampled), {0},
};

static const struct field mpi_entry_fields[] = {
    INDEX(mpi_entry, routine, ROUTINES),
    OPTIONAL(mpi_entry, region, REGIONS),
    WITH(mpi_entry, partner, ID, PARTNER_ANY),
    CHOICE(mpi_entry, size, mpi_sizes),
    FIELD(mpi_entry, bucket, AMOUNT),
    FIELD(mpi_entry, calls, AMOUNT),
    FIELD(mpi_entry, timed_calls, AMOUNT),
    FIELD(mpi_entry, total_ns, AMOUNT),
    EXTREMES(mpi_entry),
    FIELD(mpi_entry, bytes, AMOUNT),
    {0},
};

static const struct field mpi_pair_fields[] = {
    WITH(mpi_pair, to, ID, PARTNER_ANY),
    FIELD(mpi_pair, messages, AMOUNT),
    FIELD(mpi_pair, bytes, AMOUNT),
    FIELD(mpi_pair, total_ns, AMOUNT),
    FIELD(mpi_pair, unsized_messages, AMOUNT),
    {0},
};

static const struct field mpi_region_fields[] = {
    INDEX(mpi_region, region, REGIONS),
    FIELD(mpi_region, entries, AMOUNT),
    FIELD(mpi_region, wall_ns, AMOUNT),
    {0},
};

static const struct field mapped_library_fields[] = {
    INDEX(mapped_library, library, LIBRARIES),
    LETTERS(mapped_library, implementation),
    FIELD(mapped_library, processes, AMOUNT),
    {0},
};

/* clang-format off */
static const struct layout layouts[RECORD_TYPES] = {
    [RECORD_RUN] = {"run", run_fields, 100000, 0, 0},
    [RECORD_NOTE] = {"note", note_fields, 100000, 0, 0},
    [RECORD_SLICE] = {"slice", slice_fields, 4000000, 0, 0},
    [RECORD_LIBRARY] = {"library", library_fields, 100000, 0, 0},
    [RECORD_ROUTINE] = {"routine", routine_fields, 1000000, 0, 0},
    [RECORD_PLACE] = {"place", place_fields, 1000000, 0, 0},
    [RECORD_REGION] = {"region", region_fields, 100000, 0, 0},
    [RECORD_PROCESS] = {"process", process_fields, 1000000, 0, 0},
    [RECORD_GAP] = {"gap", gap_fields, 4000000, 0, 0},
    [RECORD_TRACE_SITE] = {"trace_site", trace_site_fields, 4000000, 0, 0},
    [RECORD_TRACE_LOSS] = {"trace_loss", trace_loss_fields, 4000000, 0, 0},
    [RECORD_TRACE] = {"trace", trace_fields, 1000000, 0, 0},
    [RECORD_THREAD] = {"thread", thread_fields, 2000000, 0, 0},
    [RECORD_TALLY] = {"tally", tally_fields, 4000000, KEY_UP_TO(tally, routine)},
    [RECORD_UNTIED] = {"untied", untied_fields, 2000000, KEY_UP_TO(library_time, library)},
    [RECORD_DETAILS + DETAIL_SHAPE] = {"shape", shape_fields, 4000000, KEY_UP_TO(shape, sizes)},
    [RECORD_DETAILS + DETAIL_CALL_SITE] =
        {"call_site", call_site_fields, 4000000, KEY_UP_TO(call_site, place)},
    [RECORD_DETAILS + DETAIL_MPI_ENTRY] =
        {"mpi_entry", mpi_entry_fields, 8000000, KEY_UP_TO(mpi_entry, bucket)},
    [RECORD_DETAILS + DETAIL_MPI_PAIR] =
        {"mpi_pair", mpi_pair_fields, 8000000, KEY_UP_TO(mpi_pair, to)},
    [RECORD_DETAILS + DETAIL_MPI_REGION] =
        {"mpi_region", mpi_region_fields, 1000000, KEY_UP_TO(mpi_region, region)},
    [RECORD_DETAILS + DETAIL_MAPPED_LIBRARY] = {"mapped_library", mapped_library_fields, 4000000,
                                                KEY_UP_TO(mapped_library, implementation)},
};
/* clang-format on */

const struct layout *layout__of(enum record_type type)
{
    return &layouts[type];
}

const char *gap_reason__name(enum gap_reason reason)
{
    return gap_reasons[reason];
}

const char *shape_kind__name(enum shape_kind kind)
{
    return shape_kinds[kind];
}

static void widen(const struct field *field, char *sum, const char *part)
{
    uint64_t *extreme = (uint64_t *)(sum + field->offset);
    uint64_t offered = *(const uint64_t *)(part + field->offset);

    if (!*(const uint64_t *)(part + field->detail))
        return;
    if (!*(const uint64_t *)(sum + field->detail) ||
        (field->kind == FIELD_SHORTEST ? offered < *extreme : offered > *extreme))
        *extreme = offered;
}

static void add_field(const struct field *field, void *sum, const void *part)
{
    if (field->kind == FIELD_AMOUNT) {
        amount__add(sum, *(const uint64_t *)part);
    } else if (field->kind == FIELD_REAL) {
        *(double *)sum = MIN(*(double *)sum + *(const double *)part, VARIANCE_MAX);
    } else if (field->kind == FIELD_AMOUNTS) {
        for (int i = 0; i < field->detail; i++)
            if (((const uint64_t *)part)[i])
                amount__add((uint64_t *)sum + i, ((const uint64_t *)part)[i]);
    }
}

void layout__add(enum record_type type, void *sum, const void *part)
{
    const struct layout *layout = &layouts[type];

    /* These go first, while the counts still say whether the sum had any. */
    for (const struct field *field = layout->fields; field->name; field++) {
        if (field->kind == FIELD_SHORTEST || field->kind == FIELD_LONGEST)
            widen(field, sum, part);
    }
    for (const struct field *field = layout->fields; field->name; field++) {
        if (field->offset >= layout->key_size)
            add_field(field, (char *)sum + field->offset, (const char *)part + field->offset);
    }
}

const struct field *layout__renumber(enum record_type type, void *entry, renumber_fn *renumber,
                                     void *context)
{
    size_t end = layouts[type].key_size ?: SIZE_MAX; /* no sum is an index */

    for (const struct field *field = layouts[type].fields; field->name && field->offset < end;
         field++) {
        if (field->kind != FIELD_INDEX && field->kind != FIELD_OPTIONAL)
            continue;

        uint32_t *index = (uint32_t *)((char *)entry + field->offset);
        if (*index != PROFILE_NONE)
            *index = renumber(context, field->detail, *index);
        else if (field->kind == FIELD_OPTIONAL)
            continue;
        if (*index == PROFILE_NONE)
            return field;
    }
    return NULL;
}
