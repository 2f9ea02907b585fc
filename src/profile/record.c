#include "profile/record.h"

#include "profile/amount.h"
#include "profile/gaps.h"

#include <stddef.h>
#include <string.h>

enum field_kind {
    FIELD_AMOUNT,    /* uint64_t */
    FIELD_SIGNED,    /* int64_t */
    FIELD_ID,        /* int, -1 or more */
    FIELD_COUNT,     /* uint32_t, 1 or more */
    FIELD_INDEX,     /* uint32_t; left out for PROFILE_NONE */
    FIELD_REAL,      /* double */
    FIELD_FLAG,      /* bool */
    FIELD_TEXT,      /* char *; left out for NULL */
    FIELD_REASON,    /* enum gap_reason */
    FIELD_HISTOGRAM, /* uint64_t[HISTOGRAM_BUCKETS] */
};

struct field {
    const char *name;
    enum field_kind kind;
    size_t offset;
};

/* clang-format off */
#define NAMED(name, type, member, kind) {name, FIELD_##kind, offsetof(struct type, member)}
#define FIELD(type, member, kind) NAMED(#member, type, member, kind)
#define COST(member) NAMED(#member, run, costs.member, AMOUNT)
#define SAMPLED(name, type, member) \
    {name "_ns", FIELD_AMOUNT, offsetof(struct type, member) + offsetof(struct sampled, ns)}, \
    {name "_variance", FIELD_REAL, offsetof(struct type, member) + offsetof(struct sampled, variance)}
/* clang-format on */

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

static const struct field note_fields[] = {{"text", FIELD_TEXT, 0}, {0}};
static const struct field library_fields[] = {{"path", FIELD_TEXT, 0}, {0}};

static const struct field routine_fields[] = {
    FIELD(routine, name, TEXT),
    FIELD(routine, group, TEXT),
    FIELD(routine, library, INDEX),
    {0},
};

static const struct field process_fields[] = {
    FIELD(process, pid, ID),
    FIELD(process, count, COUNT),
    FIELD(process, run, INDEX),
    FIELD(process, comm, TEXT),
    FIELD(process, host, TEXT),
    FIELD(process, job, TEXT),
    FIELD(process, rank, ID),
    FIELD(process, overhead_ns, AMOUNT),
    FIELD(process, lost_calls, AMOUNT),
    FIELD(process, lost_threads, AMOUNT),
    {0},
};

static const struct field gap_fields[] = {
    FIELD(gap, library, INDEX),
    FIELD(gap, routine, INDEX),
    FIELD(gap, reason, REASON),
    FIELD(gap, sampled, FLAG),
    FIELD(gap, from_ns, AMOUNT),
    FIELD(gap, length_ns, AMOUNT),
    {0},
};

static const struct field thread_fields[] = {
    FIELD(thread, tid, ID),
    FIELD(thread, count, COUNT),
    FIELD(thread, worker, FLAG),
    FIELD(thread, run_ns, AMOUNT),
    {0},
};

static const struct field tally_fields[] = {
    FIELD(tally, routine, INDEX),
    FIELD(tally, calls, AMOUNT),
    FIELD(tally, library_calls, AMOUNT),
    FIELD(tally, unplaced_calls, AMOUNT),
    FIELD(tally, timed_calls, AMOUNT),
    FIELD(tally, in_progress, AMOUNT),
    FIELD(tally, missed_calls, AMOUNT),
    FIELD(tally, sampled_calls, AMOUNT),
    FIELD(tally, total_ns, AMOUNT),
    FIELD(tally, self_ns, AMOUNT),
    FIELD(tally, min_ns, AMOUNT),
    FIELD(tally, max_ns, AMOUNT),
    FIELD(tally, overhead_ns, AMOUNT),
    FIELD(tally, correction_ns, AMOUNT),
    SAMPLED("sampled_total", tally, sampled_total),
    SAMPLED("sampled_self", tally, sampled_self),
    SAMPLED("sampled_callees", tally, sampled_callees),
    FIELD(tally, histogram, HISTOGRAM),
    {0},
};

static const struct field untied_fields[] = {
    FIELD(library_time, library, INDEX),
    SAMPLED("time", library_time, time),
    {0},
};

static const struct {
    const char *name;
    const struct field *fields;
    uint64_t limit;
} layouts[RECORD_TYPES] = {
    [RECORD_RUN] = {"run", run_fields, 100000},
    [RECORD_NOTE] = {"note", note_fields, 100000},
    [RECORD_LIBRARY] = {"library", library_fields, 100000},
    [RECORD_ROUTINE] = {"routine", routine_fields, 1000000},
    [RECORD_PROCESS] = {"process", process_fields, 1000000},
    [RECORD_GAP] = {"gap", gap_fields, 4000000},
    [RECORD_THREAD] = {"thread", thread_fields, 2000000},
    [RECORD_TALLY] = {"tally", tally_fields, 4000000},
    [RECORD_UNTIED] = {"untied", untied_fields, 2000000},
};

const char *record__name(enum record_type type)
{
    return layouts[type].name;
}

uint64_t record__limit(enum record_type type)
{
    return layouts[type].limit;
}

/* JSON strings are Unicode, but paths and process names are any bytes. */
static json_t *encode_text(const char *text)
{
    if (!text)
        return NULL;

    size_t length = strnlen(text, STORE_MAX_TEXT);
    if (g_utf8_validate_len(text, length, NULL))
        return json_stringn(text, length);

    g_autofree char *encoded = g_base64_encode((const guchar *)text, length);
    return json_pack("{ss}", "base64", encoded);
}

static json_t *encode_histogram(const uint64_t *buckets)
{
    int used = HISTOGRAM_BUCKETS;

    while (used > 0 && !buckets[used - 1])
        used--;
    if (!used)
        return NULL;

    json_t *array = json_array();
    for (int bucket = 0; bucket < used; bucket++)
        json_array_append_new(array, json_integer(MIN(buckets[bucket], AMOUNT_MAX)));
    return array;
}

/* NULL for what a reader assumes anyway. Values are kept within what a reader accepts. */
static json_t *encode_field(enum field_kind kind, const void *place)
{
    const uint64_t *amount = place;
    const uint32_t *small = place;
    const double *real = place;

    switch (kind) {
    case FIELD_AMOUNT:
        return *amount ? json_integer(MIN(*amount, AMOUNT_MAX)) : NULL;
    case FIELD_SIGNED:
        return json_integer(*(const int64_t *)place);
    case FIELD_ID:
        return json_integer(MAX(*(const int *)place, -1));
    case FIELD_COUNT:
        return *small > 1 ? json_integer(*small) : NULL;
    case FIELD_INDEX:
        return *small != PROFILE_NONE ? json_integer(*small) : NULL;
    case FIELD_REAL:
        return *real > 0 ? json_real(MIN(*real, VARIANCE_MAX)) : NULL;
    case FIELD_FLAG:
        return *(const bool *)place ? json_true() : NULL;
    case FIELD_TEXT:
        return encode_text(*(char *const *)place);
    case FIELD_REASON:
        return json_string(gap_reason__name(*(const enum gap_reason *)place));
    case FIELD_HISTOGRAM:
        return encode_histogram(amount);
    }
    return NULL;
}

json_t *record__encode(enum record_type type, const void *entry)
{
    json_t *record = json_pack("{ss}", "type", layouts[type].name);

    for (const struct field *field = layouts[type].fields; field->name; field++) {
        json_t *value = encode_field(field->kind, (const char *)entry + field->offset);

        if (value)
            json_object_set_new_nocheck(record, field->name, value);
    }
    return record;
}

static bool is_between(const json_t *value, json_int_t least, json_int_t most)
{
    return json_is_integer(value) && json_integer_value(value) >= least &&
           json_integer_value(value) <= most;
}

static bool decode_text(const json_t *value, char **text)
{
    const char *encoded = json_string_value(json_object_get(value, "base64"));
    gsize length = json_string_length(value);

    if (encoded) {
        g_autofree guchar *bytes = g_base64_decode(encoded, &length);

        *text = g_strndup((const char *)bytes, length);
    } else {
        *text = g_strdup(json_string_value(value));
    }
    return *text && length <= STORE_MAX_TEXT && strlen(*text) == length;
}

static bool decode_reason(const json_t *value, enum gap_reason *reason)
{
    for (int known = 0; known < GAP_REASONS; known++) {
        if (g_strcmp0(json_string_value(value), gap_reason__name(known)) == 0) {
            *reason = known;
            return true;
        }
    }
    return false;
}

static bool decode_histogram(const json_t *value, uint64_t *buckets)
{
    if (!json_is_array(value) || json_array_size(value) > HISTOGRAM_BUCKETS)
        return false;
    for (size_t bucket = 0; bucket < json_array_size(value); bucket++) {
        if (!is_between(json_array_get(value, bucket), 0, INT64_MAX))
            return false;
        buckets[bucket] = json_integer_value(json_array_get(value, bucket));
    }
    return true;
}

static bool decode_field(enum field_kind kind, const json_t *value, void *place)
{
    json_int_t integer = json_integer_value(value);
    double real = json_number_value(value);

    switch (kind) {
    case FIELD_AMOUNT:
        *(uint64_t *)place = integer;
        return is_between(value, 0, INT64_MAX);
    case FIELD_SIGNED:
        *(int64_t *)place = integer;
        return json_is_integer(value);
    case FIELD_ID:
        *(int *)place = (int)integer;
        return is_between(value, -1, INT32_MAX);
    case FIELD_COUNT:
        *(uint32_t *)place = (uint32_t)integer;
        return is_between(value, 1, UINT32_MAX);
    case FIELD_INDEX:
        *(uint32_t *)place = (uint32_t)integer;
        return is_between(value, 0, PROFILE_NONE - 1);
    case FIELD_REAL:
        *(double *)place = real;
        return json_is_number(value) && real >= 0 && real <= VARIANCE_MAX;
    case FIELD_FLAG:
        *(bool *)place = json_is_true(value);
        return json_is_boolean(value);
    case FIELD_TEXT:
        return decode_text(value, place);
    case FIELD_REASON:
        return decode_reason(value, place);
    case FIELD_HISTOGRAM:
        return decode_histogram(value, place);
    }
    return false;
}

bool record__decode(enum record_type type, const json_t *record, void *entry, GError **error)
{
    for (const struct field *field = layouts[type].fields; field->name; field++) {
        const json_t *value = json_object_get(record, field->name);

        if (value ? !decode_field(field->kind, value, (char *)entry + field->offset)
                  : field->kind == FIELD_REASON)
            return error__fail(error, "a %s has no valid \"%s\"", layouts[type].name, field->name);
    }
    return true;
}
