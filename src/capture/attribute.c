#include "capture/attribute.h"

#include "capture/callers.h"
#include "sites/unwind.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>

#define MAX_UNWOUND 48
#define MAX_CALLS (2 * MAX_UNWOUND + SAMPLE_FRAMES)
#define MAX_KNOWN_CALLEES 8192
#define NO_CALLEE 1
/* More than the ring holds. Samples that come as fast as we read them must not keep us here. */
#define MAX_SAMPLES_A_DRAIN 256

struct attributor {
    struct sample *held; /* out of the ring, but later than `until_ns`; or NULL */
    uint64_t until_ns;
    struct scope *scope;
    struct ring_buffer *ring;
    uint64_t count, drain_until;
    GHashTable *seen_callees; /* thread and return address -> struct target_routine, or NULL */
    uint32_t seen_in_window;
    uint8_t stack[SAMPLE_MOST_PAGES * 4096];
};

/* A call that was open when the sample was taken. */
struct call {
    uint64_t slot;
    struct target_routine *routine;
    bool timed;
    uint64_t return_address; /* 0 if it is not known */
};

struct reading {
    struct attributor *attributor;
    struct scope *scope;
    struct tracked *process;
    const struct sample *sample;
    struct call calls[MAX_CALLS];
    size_t count;
    struct file *library; /* the innermost numerical one on the stack */
    bool in_probe;        /* the time is that of a probe, not of the library */
    bool in_program;      /* the stack holds code that is neither such a library nor a runtime */
};

static struct binary *locate_binary(void *process, uint64_t address, uint64_t *offset)
{
    struct file *file = tracked__locate(process, address, offset);

    return file ? file->binary : NULL;
}

static bool read_process(void *process, uint64_t address, void *buffer, size_t size)
{
    return proc__read_memory(((struct tracked *)process)->tid, address, buffer, size);
}

/* Adds the calls that probes are timing, and returns the stack with their return addresses put back
 * where uretprobes have replaced them. */
static const uint8_t *add_timed_calls(struct reading *reading, uint8_t *spare)
{
    const struct sample *sample = reading->sample;
    const struct collector *collector = &reading->scope->collector;
    const uint8_t *stack = sample->stack;

    for (uint32_t i = 0; i < sample->frame_count; i++) {
        const struct sample_frame *frame = &sample->frames[i];
        struct target_routine *routine = catalog__routine(collector->catalog, frame->routine);
        uint64_t at = frame->slot - sample->head.sp, word = frame->return_address;

        if (frame->slot >= sample->head.sp && at + sizeof(word) <= sample->stack_size)
            memcpy(&word, sample->stack + at, sizeof(word));
        if (!routine || frame->slot + sizeof(word) < sample->head.sp ||
            (word != frame->return_address && word != sample->head.trampoline))
            continue;
        if (word != frame->return_address) {
            if (stack != spare)
                stack = memcpy(spare, sample->stack, sample->stack_size);
            memcpy(spare + at, &frame->return_address, sizeof(word));
        }
        if (frame->flags & FRAME_TIMED && frame->start_ns >= routine->family->shed_ns &&
            frame->start_ns >= collector->kernel->stopped_ns)
            reading->calls[reading->count++] =
                (struct call){frame->slot, routine, true, frame->return_address};
    }
    return stack;
}

/* Whether calls of the routine are known to run without being timed. For any other, a sample that
 * is merely near it, as in its PLT stub or in the trap at its entry, proves nothing. */
static bool runs_untimed(const struct reading *reading, const struct target_routine *routine)
{
    for (uint32_t i = 0; i < reading->sample->frame_count; i++) {
        const struct sample_frame *frame = &reading->sample->frames[i];

        if (frame->routine == routine->number && !(frame->flags & FRAME_TIMED))
            return true;
    }
    return routine->family->shed_ns;
}

static bool was_called_from(const struct reading *reading, const struct target_routine *routine,
                            uint64_t address)
{
    const struct kernel *kernel = reading->scope->collector.kernel;
    const struct sample *sample = reading->sample;
    struct caller_key key = {ROW_KEY(sample->head.thread, routine->number), {.address = address}};
    struct caller caller;
    struct row row;

    if (bpf_map_lookup_elem(kernel->maps.rows, &key.row, &row))
        return false;
    if (row.caller.address == address || !bpf_map_lookup_elem(kernel->maps.callers, &key, &caller))
        return true;
    for (uint32_t i = 0; i < sample->frame_count; i++) {
        key.origin.parent = sample->frames[i].routine;
        if (!bpf_map_lookup_elem(kernel->maps.callers, &key, &caller))
            return true;
    }
    return false;
}

/* The one shed routine that probes saw being entered with this return address. */
static struct target_routine *find_seen_callee(const struct reading *reading, uint64_t address)
{
    const GPtrArray *families = reading->scope->shed_families;
    struct target_routine *found = NULL;

    for (unsigned i = 0; i < families->len; i++) {
        const GPtrArray *routines = ((struct family *)families->pdata[i])->routines;

        for (unsigned j = 0; j < routines->len; j++) {
            if (!was_called_from(reading, routines->pdata[j], address))
                continue;
            if (found)
                return NULL;
            found = routines->pdata[j];
        }
    }
    return found;
}

/* Probes learn something new only while a routine is armed, which starts or ends a window. */
static struct target_routine *seen_callee(const struct reading *reading, uint64_t address)
{
    struct attributor *attributor = reading->attributor;
    uint32_t window = reading->scope->collector.kernel->control->window;
    void *key = GSIZE_TO_POINTER(address ^ reading->sample->head.thread.serial), *routine;

    if (attributor->seen_in_window != window ||
        g_hash_table_size(attributor->seen_callees) >= MAX_KNOWN_CALLEES)
        g_hash_table_remove_all(attributor->seen_callees);
    attributor->seen_in_window = window;
    if (!g_hash_table_lookup_extended(attributor->seen_callees, key, NULL, &routine)) {
        routine = find_seen_callee(reading, address);
        g_hash_table_insert(attributor->seen_callees, key, routine);
    }
    return routine;
}

/* The routine that the call before `address` entered, which may have left by a tail call since. */
static struct target_routine *callee_at(const struct reading *reading,
                                        const struct address_space *space, uint64_t address)
{
    struct tracked *process = reading->process;
    uint64_t callee = GPOINTER_TO_SIZE(g_hash_table_lookup(process->callees, (void *)address));
    uint64_t offset;

    if (!callee) {
        if (g_hash_table_size(process->callees) >= MAX_KNOWN_CALLEES)
            g_hash_table_remove_all(process->callees);
        callee = unwind__callee(space, address) ?: NO_CALLEE;
        g_hash_table_insert(process->callees, (void *)address, (void *)callee);
    }

    const struct file *file = tracked__locate(process, callee, &offset);
    return file ? file__routine_at(file, offset, NULL) : NULL;
}

static void add_untimed(struct reading *reading, struct target_routine *routine, uint64_t slot,
                        uint64_t return_address)
{
    const struct sample *sample = reading->sample;

    /* Whether calls beyond the frames that the sample lists are timed is not known. */
    if (sample->frame_count < SAMPLE_FRAMES || slot < sample->frames[SAMPLE_FRAMES - 1].slot)
        reading->calls[reading->count++] = (struct call){slot, routine, false, return_address};
}

static void add_unwound_calls(struct reading *reading, const uint8_t *bytes)
{
    const struct sample *sample = reading->sample;
    struct address_space space = {locate_binary, read_process, reading->process};
    struct stack_copy stack = {sample->head.ip, sample->head.sp,    sample->head.fp,
                               bytes,           sample->stack_size, sample->head.trampoline};
    struct unwind_frame frames[MAX_UNWOUND];
    size_t count = unwind__stack(&space, &stack, frames, MAX_UNWOUND);
    bool inner_is_nameless = false; /* library code that is no routine of ours */
    uint64_t slot = sample->head.sp;

    for (size_t i = 0; i < count; i++) {
        const struct body *body = NULL;
        uint64_t offset = 0;
        /* A return address can lie just past its function's end. */
        struct file *file = tracked__locate(reading->process, frames[i].ip - (i > 0), &offset);
        struct target_routine *routine = file ? file__routine_at(file, offset, &body) : NULL;
        bool numerical = file && file->traits.numerical;
        struct target_routine *callee = i ? callee_at(reading, &space, frames[i].ip) : NULL;

        /* The call went through a pointer, or to a function that itself ended in a tail call. */
        if (!callee && inner_is_nameless && !numerical)
            callee = seen_callee(reading, frames[i].ip);

        if (callee && runs_untimed(reading, callee))
            add_untimed(reading, callee, slot, frames[i].ip);
        slot = frames[i].slot ? frames[i].slot : slot + sizeof(slot);
        if (routine && (i || runs_untimed(reading, routine) ||
                        (!sample->head.in_kernel && offset > body->entry.offset)))
            add_untimed(reading, routine, slot, i + 1 < count ? frames[i + 1].ip : 0);
        else if (routine)
            reading->in_probe = true;
        if (numerical && !reading->library)
            reading->library = file;
        reading->in_program |=
            file && !numerical && (!file->traits.runtime || file->traits.is_program);
        inner_is_nameless = numerical && !routine;
    }
}

/* Of calls on one slot, the one that was added later is the one that was entered first. */
static void sort_outermost_first(struct call *calls, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        struct call call = calls[i];
        size_t j = i;

        for (; j > 0 && calls[j - 1].slot <= call.slot; j--)
            calls[j] = calls[j - 1];
        calls[j] = call;
    }
}

static bool family_is_timed(const struct reading *reading, const struct family *family)
{
    for (size_t i = 0; i < reading->count; i++)
        if (reading->calls[i].timed && reading->calls[i].routine->family->number == family->number)
            return true;
    return false;
}

/* Fills `kept`, outermost first, leaving out calls that were found twice or are only forwarded. */
static size_t logical_calls(struct reading *reading, struct call *kept)
{
    size_t count = 0;

    sort_outermost_first(reading->calls, reading->count);
    for (size_t i = 0; i < reading->count; i++) {
        const struct call *call = &reading->calls[i];
        const struct family *family = call->routine->family;

        if (call->timed || (!family_is_timed(reading, family) &&
                            (!count || kept[count - 1].routine->family->number != family->number)))
            kept[count++] = *call;
    }
    return count;
}

static bool occurs_before(const struct call *calls, size_t index)
{
    for (size_t i = 0; i < index; i++)
        if (calls[i].routine == calls[index].routine)
            return true;
    return false;
}

static void credit_calls(const struct reading *reading, struct thread *thread,
                         const struct call *calls, size_t count, uint64_t weight_ns)
{
    struct collector *collector = &reading->scope->collector;
    struct target_routine *innermost_timed = NULL;

    for (size_t i = 0; i < count; i++) {
        if (calls[i].timed) {
            innermost_timed = calls[i].routine;
        } else if (!occurs_before(calls, i)) {
            sampled__add(&collect__tally(collector, thread, calls[i].routine)->sampled_total,
                         weight_ns);
            calls[i].routine->family->sampled_ns += weight_ns;
            callers__add_sample(collector, reading->process, calls[i].routine,
                                i ? calls[i - 1].routine : NULL, calls[i].return_address,
                                weight_ns);
        }
    }
    if (calls[count - 1].timed)
        return;
    sampled__add(&collect__tally(collector, thread, calls[count - 1].routine)->sampled_self,
                 weight_ns);
    if (innermost_timed)
        sampled__add(&collect__tally(collector, thread, innermost_timed)->sampled_callees,
                     weight_ns);
}

static void credit(struct reading *reading)
{
    struct collector *collector = &reading->scope->collector;
    const struct sample *sample = reading->sample;
    void *tid = GINT_TO_POINTER(sample->head.thread.tid);
    struct call calls[MAX_CALLS];
    size_t count = logical_calls(reading, calls);

    if (reading->in_probe || (!count && !reading->library))
        return;

    struct thread *thread = process__thread(reading->process->record, sample->head.thread.tid);
    if (reading->in_program || !g_hash_table_contains(reading->process->sampled, tid))
        g_hash_table_insert(reading->process->sampled, tid, GINT_TO_POINTER(reading->in_program));
    if (count)
        credit_calls(reading, thread, calls, count, sample->head.weight_ns);
    else
        sampled__add(
            thread__untied(thread, profile__library(collector->profile, reading->library->path)),
            sample->head.weight_ns);
}

static void take_sample(struct attributor *attributor, const struct sample *sample)
{
    struct reading reading;

    attributor->count++;
    reading.attributor = attributor;
    reading.scope = attributor->scope;
    reading.sample = sample;
    reading.process = scope__find(attributor->scope, reading.sample->head.thread.pid);
    reading.count = 0;
    reading.library = NULL;
    reading.in_program = reading.in_probe = false;
    if (reading.process && reading.process->uses->len) {
        add_unwound_calls(&reading, add_timed_calls(&reading, attributor->stack));
        credit(&reading);
    }
}

/* A negative result ends the reading, and the sample still leaves the ring. */
static int on_sample(void *context, void *data, size_t size)
{
    struct attributor *attributor = context;
    const struct sample *sample = data;

    if (sample->head.time_ns > attributor->until_ns) {
        attributor->held = g_memdup2(sample, size);
        return -EAGAIN;
    }
    take_sample(attributor, sample);
    return attributor->count < attributor->drain_until ? 0 : -EAGAIN;
}

struct attributor *attributor__new(struct scope *scope, GError **error)
{
    struct attributor *attributor = g_new0(struct attributor, 1);

    attributor->scope = scope;
    attributor->seen_callees = g_hash_table_new(NULL, NULL);
    attributor->ring =
        ring_buffer__new(scope->collector.kernel->maps.samples, on_sample, attributor, NULL);
    if (attributor->ring)
        return attributor;
    error__fail(error, "cannot map the buffer for samples: %s", g_strerror(errno));
    attributor__free(attributor);
    return NULL;
}

void attributor__free(struct attributor *attributor)
{
    if (!attributor)
        return;
    ring_buffer__free(attributor->ring);
    g_hash_table_unref(attributor->seen_callees);
    g_free(attributor->held);
    g_free(attributor);
}

void attributor__drain(struct attributor *attributor, uint64_t until_ns)
{
    if (attributor->held && attributor->held->head.time_ns > until_ns)
        return;
    if (attributor->held)
        take_sample(attributor, attributor->held);
    g_clear_pointer(&attributor->held, g_free);
    attributor->until_ns = until_ns;
    attributor->drain_until = attributor->count + MAX_SAMPLES_A_DRAIN;
    ring_buffer__consume(attributor->ring);
}

uint64_t attributor__samples(const struct attributor *attributor)
{
    return attributor->count + attributor->scope->collector.kernel->control->unsent_samples;
}

void attributor__forget(struct attributor *attributor)
{
    g_hash_table_remove_all(attributor->seen_callees);
}
