/* Events are kept as the text that files hold; docs/profile-format.md describes it. */
#include "profile/trace.h"

#include "profile/amount.h"

#include <string.h>

#define FIELDS (sizeof(struct trace_event) / sizeof(int64_t))
#define RECENT_SITES 32
#define MOST_LOSSES 1024

/* Leaves room for one more event within the limit on a file's strings. */
#define CHUNK_BYTES 32000
#define LONGEST_NUMBER 13

/* A number is written five bits to a character, lowest first. */
#define LAST_DIGIT '#'
#define MORE_DIGIT ']'
#define DIGITS 32

union fields {
    struct trace_event event;
    uint64_t values[FIELDS];
};

/* What the next event of a chunk is told apart from. */
struct trace_coder {
    union fields recent[RECENT_SITES];
    int64_t start_ns;
};

struct trace *process__trace(struct process *process)
{
    if (!process->trace) {
        process->trace = g_new0(struct trace, 1);
        process->trace->sites = g_array_new(FALSE, FALSE, sizeof(struct trace_site));
        process->trace->losses = g_array_new(FALSE, FALSE, sizeof(struct trace_loss));
        process->trace->chunks = g_ptr_array_new();
    }
    return process->trace;
}

struct trace *trace__copy(const struct trace *trace)
{
    if (!trace)
        return NULL;

    struct trace *copy = process__trace(&(struct process){0});
    g_array_append_vals(copy->sites, trace->sites->data, trace->sites->len);
    g_array_append_vals(copy->losses, trace->losses->data, trace->losses->len);
    for (guint i = 0; i < trace->chunks->len; i++)
        g_ptr_array_add(copy->chunks, g_string_new(((GString *)trace->chunks->pdata[i])->str));
    return copy;
}

void trace__free(struct trace *trace)
{
    if (!trace)
        return;
    for (guint i = 0; i < trace->chunks->len; i++)
        g_string_free(trace->chunks->pdata[i], TRUE);
    g_ptr_array_unref(trace->chunks);
    g_array_unref(trace->sites);
    g_array_unref(trace->losses);
    g_free(trace->coder);
    g_free(trace);
}

uint32_t trace__add_site(struct trace *trace, uint32_t routine, uint32_t place)
{
    struct trace_site site = {routine, place};

    return g_array_append_val(trace->sites, site)->len - 1;
}

void trace__add_loss(struct trace *trace, const struct trace_loss *loss)
{
    if (trace->losses->len < MOST_LOSSES) {
        g_array_append_vals(trace->losses, loss, 1);
        return;
    }

    struct trace_loss *last = &g_array_index(trace->losses, struct trace_loss, MOST_LOSSES - 1);
    amount__add(&last->calls, loss->calls);
    last->tid = last->tid == loss->tid ? loss->tid : 0;
    last->from_ns = MIN(last->from_ns, loss->from_ns);
    last->to_ns = MAX(last->to_ns, loss->to_ns);
    if (loss->has_mpi && (!last->has_mpi || loss->mpi_from_ns < last->mpi_from_ns))
        last->mpi_from_ns = loss->mpi_from_ns;
    last->has_mpi |= loss->has_mpi;
}

static char *put_number(char *text, uint64_t number)
{
    for (; number >= DIGITS; number /= DIGITS)
        *text++ = (char)(MORE_DIGIT + number % DIGITS);
    *text++ = (char)(LAST_DIGIT + number);
    return text;
}

static bool take_number(const char **text, uint64_t *number)
{
    *number = 0;
    for (unsigned shift = 0; shift < 64; shift += 5) {
        unsigned last = (unsigned)(**text - LAST_DIGIT), more = (unsigned)(**text - MORE_DIGIT);

        if (last >= DIGITS && more >= DIGITS)
            return false;
        ++*text;
        *number |= (uint64_t)MIN(last, more) << shift;
        if (last < DIGITS)
            return true;
    }
    return false;
}

/* The event that one of this site is expected to repeat. */
static union fields *expectation(struct trace_coder *coder, uint64_t site)
{
    union fields *expected = &coder->recent[site % RECENT_SITES];

    expected->values[0] = site;
    expected->event.start_ns = coder->start_ns;
    return expected;
}

static size_t encode(struct trace_coder *coder, const struct trace_event *event, char *text)
{
    union fields actual = {*event}, *expected = expectation(coder, event->site);
    uint64_t changed = 0;

    for (size_t i = 1; i < FIELDS; i++)
        changed |= (uint64_t)(actual.values[i] != expected->values[i]) << (i - 1);

    char *end = put_number(put_number(text, event->site), changed);
    for (size_t i = 1; i < FIELDS; i++) {
        uint64_t step = actual.values[i] - expected->values[i];

        if (step)
            end = put_number(end, step << 1 ^ -(step >> 63));
    }
    *expected = actual;
    coder->start_ns = event->start_ns;
    return end - text;
}

/* NULL if the text is not valid. */
static const struct trace_event *decode(struct trace_coder *coder, const char **text)
{
    uint64_t site, changed, step;

    if (!take_number(text, &site) || !take_number(text, &changed) || changed >> (FIELDS - 1))
        return NULL;

    union fields *fields = expectation(coder, site);
    for (size_t i = 1; changed; i++, changed >>= 1) {
        if (!(changed & 1))
            continue;
        if (!take_number(text, &step))
            return NULL;
        fields->values[i] += step >> 1 ^ -(step & 1);
    }
    coder->start_ns = fields->event.start_ns;
    return &fields->event;
}

size_t trace__add_event(struct trace *trace, const struct trace_event *event)
{
    GString *chunk = trace->coder ? trace->chunks->pdata[trace->chunks->len - 1] : NULL;
    size_t before = chunk ? chunk->allocated_len + sizeof(*trace->coder) : 0;
    char text[(FIELDS + 1) * LONGEST_NUMBER];

    if (!chunk || chunk->len >= CHUNK_BYTES) {
        before = chunk ? sizeof(*trace->coder) : 0;
        g_free(trace->coder);
        trace->coder = g_new0(struct trace_coder, 1);
        g_ptr_array_add(trace->chunks, chunk = g_string_new(NULL));
    }
    g_string_append_len(chunk, text, (gssize)encode(trace->coder, event, text));
    return chunk->allocated_len + sizeof(*trace->coder) - before;
}

static bool is_within(int64_t value, int64_t least, int64_t most)
{
    return value >= least && value <= most;
}

static bool is_valid(const struct trace *trace, const struct trace_event *event)
{
    const int64_t narrow[] = {event->peer, event->tag,      event->source,   event->source_tag,
                              event->tid,  event->new_rank, event->new_size, event->new_leader};

    for (size_t i = 0; i < G_N_ELEMENTS(narrow); i++)
        if (!is_within(narrow[i], INT32_MIN, INT32_MAX))
            return false;
    return is_within(event->site, 0, (int64_t)trace->sites->len - 1) &&
           is_within(event->start_ns, 0, TRACE_LATEST_NS) &&
           is_within(event->ns, 0, TRACE_LATEST_NS);
}

bool trace__add_chunk(struct trace *trace, const char *text)
{
    struct trace_coder coder = {0};

    for (const char *rest = text; *rest;) {
        const struct trace_event *event = decode(&coder, &rest);

        if (!event || !is_valid(trace, event))
            return false;
    }
    g_clear_pointer(&trace->coder, g_free);
    g_ptr_array_add(trace->chunks, g_string_new(text));
    return true;
}

void trace__each(const struct trace *trace, trace_visitor *visit, void *context)
{
    for (guint i = 0; i < trace->chunks->len; i++) {
        const char *text = ((GString *)trace->chunks->pdata[i])->str;
        struct trace_coder coder = {0};

        while (*text)
            visit(context, decode(&coder, &text));
    }
}

bool profile__has_trace(const struct profile *profile)
{
    for (guint i = 0; i < profile->processes->len; i++)
        if (((const struct process *)profile->processes->pdata[i])->trace)
            return true;
    return false;
}

uint64_t profile__untraced_calls(const struct profile *profile)
{
    uint64_t calls = 0;

    for (guint i = 0; i < profile->processes->len; i++) {
        const struct trace *trace = ((const struct process *)profile->processes->pdata[i])->trace;

        for (guint j = 0; trace && j < trace->losses->len; j++)
            amount__add(&calls, g_array_index(trace->losses, struct trace_loss, j).calls);
    }
    return calls;
}
