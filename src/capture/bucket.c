#include "capture/bucket.h"

#include "base/clock.h"
#include "capture/mpi.h"
#include "capture/policy.h"
#include "capture/sizes.h"

#include <bpf/bpf.h>
#include <errno.h>

const char *const returns_names[] = {"auto", "uretprobe", "instruction", "none", NULL};

struct bucket *bucket__new(struct file *file)
{
    struct bucket *bucket = g_new0(struct bucket, 1);

    bucket->file = file;
    bucket->routines = g_ptr_array_new();
    bucket->landings = g_array_new(FALSE, FALSE, sizeof(struct landing));
    bucket->attachments = g_array_new(FALSE, TRUE, sizeof(struct attachment));
    bucket->version = 1;
    if (!file->traits.runtime)
        g_array_set_size(bucket->attachments, 1);
    return bucket;
}

void bucket__free(struct bucket *bucket)
{
    g_ptr_array_unref(bucket->routines);
    g_array_unref(bucket->landings);
    g_array_unref(bucket->attachments);
    g_free(bucket);
}

static struct attachment *attachment_at(const struct bucket *bucket, unsigned index)
{
    return &g_array_index(bucket->attachments, struct attachment, index);
}

static struct attachment *find_attachment(const struct bucket *bucket, int pid)
{
    for (unsigned i = 0; i < bucket->attachments->len; i++)
        if (!attachment_at(bucket, i)->pid || attachment_at(bucket, i)->pid == pid)
            return attachment_at(bucket, i);
    return NULL;
}

/* Returns the link, still attached, or NULL. */
static struct link *take_link(struct attachment *attachment, struct arming *arming)
{
    arming->links -= attachment->link != NULL;
    arming->probes -= attachment->probes;
    attachment->probes = attachment->version = 0;
    return g_steal_pointer(&attachment->link);
}

static void detach(struct attachment *attachment, struct arming *arming)
{
    struct link *link = take_link(attachment, arming);

    if (link)
        link__detach(link);
}

void bucket__add_process(struct bucket *bucket, int pid)
{
    struct attachment attachment = {.pid = pid};

    if (!find_attachment(bucket, pid))
        g_array_append_val(bucket->attachments, attachment);
}

void bucket__remove_process(struct bucket *bucket, struct arming *arming, int pid)
{
    struct attachment *attachment = find_attachment(bucket, pid);

    if (!attachment || !attachment->pid)
        return;
    detach(attachment, arming);
    g_array_remove_index_fast(bucket->attachments, attachment - attachment_at(bucket, 0));
}

bool bucket__covers(const struct bucket *bucket, int pid)
{
    const struct attachment *attachment = find_attachment(bucket, pid);

    return attachment && attachment->version;
}

void bucket__detach(struct bucket *bucket, struct arming *arming)
{
    for (unsigned i = 0; i < bucket->attachments->len; i++)
        detach(attachment_at(bucket, i), arming);
}

bool routine__takes_uretprobe(const struct target_routine *routine, enum returns returns,
                              enum backend backend)
{
    if (backend != BACKEND_SESSION || routine->file->traits.runtime)
        return false;
    return returns == RETURNS_URETPROBE ||
           (returns == RETURNS_AUTO && routine->plan->group && !routine->plan->calls_back);
}

static bool takes_uretprobe(const struct target_routine *routine, const struct arming *arming)
{
    return routine__takes_uretprobe(routine, arming->returns, arming->kernel->backend);
}

static const struct body *body_of(const struct target_routine *routine, unsigned index)
{
    return &g_array_index(routine->plan->bodies, struct body, index);
}

static uint32_t extra_probe(const struct target_routine *routine, enum extra_probe extra)
{
    return routine->number + routine->plan->bodies->len + extra;
}

static void publish(const struct target_routine *routine, const struct arming *arming,
                    uint32_t number, uint32_t flags)
{
    unsigned index = number - routine->number;
    struct probe probe = {
        .sheddings = routine->family->sheddings,
        .routine = routine->number,
        .family = routine->family->number,
        .flags = flags,
        .mpi_call = mpi__call_of(routine),
    };

    if (index < routine->plan->bodies->len)
        sizes__publish(arming->kernel, routine, body_of(routine, index), number, &probe);
    bpf_map_update_elem(arming->kernel->maps.probes, &number, &probe, BPF_ANY);
}

static bool returns_at(const struct target_routine *routine, uint64_t offset)
{
    for (unsigned i = 0; routine->returns && i < routine->returns->len; i++)
        if (g_array_index(routine->returns, struct site, i).offset == offset)
            return true;
    return false;
}

void routine__publish(const struct target_routine *routine, const struct arming *arming)
{
    uint32_t flags = (routine->plan->group ? PROBE_GROUP : 0) |
                     (takes_uretprobe(routine, arming) ? PROBE_URETPROBE : 0) |
                     (routine->returns_armed ? PROBE_HAS_RETURNS : 0) |
                     (routine->open_exit ? PROBE_OPEN_EXIT : 0) |
                     (routine->family->muted ? PROBE_MUTED : 0) |
                     (routine->family->on_trial ? PROBE_ON_TRIAL : 0);

    for (unsigned i = 0; i < routine->plan->bodies->len; i++) {
        const struct body *body = body_of(routine, i);

        publish(routine, arming, routine->number + i,
                flags | (body->entry.emulated ? 0 : PROBE_STEPPED) |
                    (body->loops_to_entry ? PROBE_LOOPS : 0) |
                    (returns_at(routine, body->entry.offset) ? PROBE_IS_RETURN : 0));
    }
}

/* Probes in the order in which they are placed, each offset once. */
struct layout {
    GArray *placements;
    GHashTable *offsets;
    bool uretprobes;
};

static void lay(struct layout *layout, const struct site *site, uint32_t probe)
{
    struct placement placement = {site->offset, probe};

    if (g_hash_table_add(layout->offsets, GSIZE_TO_POINTER(site->offset)))
        g_array_append_val(layout->placements, placement);
}

static bool lacks_returns(const struct bucket *bucket, const struct target_routine *routine,
                          const struct arming *arming)
{
    return !routine->returns && !routine->family->shed && arming->returns != RETURNS_NONE &&
           (bucket->with_returns || !takes_uretprobe(routine, arming));
}

bool bucket__prepare(struct bucket *bucket, const struct arming *arming, uint64_t until_ns)
{
    for (unsigned i = 0; i < bucket->routines->len; i++) {
        struct target_routine *routine = bucket->routines->pdata[i];

        if (!lacks_returns(bucket, routine, arming))
            continue;
        if (clock__now() >= until_ns)
            return false;
        routine->returns = g_array_new(FALSE, FALSE, sizeof(struct site));
        routine->open_exit = !plan__returns(routine->file->binary, routine->plan, routine->returns);
        publish(routine, arming, extra_probe(routine, EXTRA_RETURN), PROBE_RETURN);
        bucket->version++;
        if (routine->plan->group && !routine->plan->calls_back)
            arming->kernel->control->reserve_ns = RESERVE_WITH_RETURNS_NS;
    }
    return true;
}

static void reverse(GArray *placements)
{
    struct placement *all = (void *)placements->data;

    for (unsigned i = 0; i < placements->len / 2; i++) {
        struct placement first = all[i];

        all[i] = all[placements->len - 1 - i];
        all[placements->len - 1 - i] = first;
    }
}

/* An entry wins an offset that is also a return, and is placed after the returns that it needs. */
static void lay_out(const struct bucket *bucket, const GPtrArray *active,
                    const struct arming *arming, struct layout *layout)
{
    for (unsigned i = 0; i < active->len; i++) {
        const struct target_routine *routine = active->pdata[i];

        layout->uretprobes |= takes_uretprobe(routine, arming);
        for (unsigned j = 0; j < routine->plan->bodies->len; j++)
            lay(layout, &body_of(routine, j)->entry, routine->number + j);
    }
    for (unsigned i = 0; i < active->len; i++) {
        const struct target_routine *routine = active->pdata[i];

        for (unsigned j = 0; routine->returns && j < routine->returns->len; j++)
            lay(layout, &g_array_index(routine->returns, struct site, j),
                extra_probe(routine, EXTRA_RETURN));
    }
    for (unsigned i = 0; i < bucket->landings->len; i++) {
        const struct landing *landing = &g_array_index(bucket->landings, struct landing, i);
        bool emulated = landing->site.emulated;
        uint32_t probe =
            extra_probe(landing->routine, emulated ? EXTRA_LANDING : EXTRA_STEPPED_LANDING);

        if (landing->routine->family->shed)
            continue;
        publish(landing->routine, arming, probe, PROBE_LANDING | (emulated ? 0 : PROBE_STEPPED));
        lay(layout, &landing->site, probe);
    }
    reverse(layout->placements);
}

static void publish_returns(const GPtrArray *active, const struct arming *arming, bool all)
{
    for (unsigned i = 0; i < active->len; i++) {
        struct target_routine *routine = active->pdata[i];
        bool changes = routine->returns && !routine->returns_armed;

        routine->returns_armed |= changes;
        if (all || changes)
            routine__publish(routine, arming);
    }
}

static int replace_link(const struct bucket *bucket, struct attachment *attachment,
                        const struct layout *layout, struct arming *arming, GPtrArray *old)
{
    struct link *link = NULL;
    int result = 0;

    if (layout->placements->len) {
        link = link__attach(arming->kernel, bucket->file->fd, layout->placements, attachment->pid,
                            layout->uretprobes);
        result = link ? 0 : -errno;
    }
    if (attachment->link)
        g_ptr_array_add(old, take_link(attachment, arming));
    if (result)
        return result == -ESRCH ? 0 : result;
    attachment->link = link;
    attachment->version = bucket->version;
    attachment->probes = layout->placements->len;
    arming->links += link != NULL;
    arming->probes += attachment->probes;
    return 0;
}

int bucket__attach(struct bucket *bucket, struct arming *arming, GPtrArray *old)
{
    g_autoptr(GPtrArray) active = g_ptr_array_new();
    g_autoptr(GArray) placements = g_array_new(FALSE, FALSE, sizeof(struct placement));
    g_autoptr(GHashTable) offsets = g_hash_table_new(NULL, NULL);
    struct layout layout = {placements, offsets, false};
    int result = 0;

    for (unsigned i = 0; i < bucket->routines->len; i++) {
        struct target_routine *routine = bucket->routines->pdata[i];

        if (!routine->family->shed)
            g_ptr_array_add(active, routine);
    }
    lay_out(bucket, active, arming, &layout);

    /* An old link's entries must not count on return probes that are not there yet. */
    if (!bucket->attachments->len || !attachment_at(bucket, 0)->link)
        publish_returns(active, arming, true);
    for (unsigned i = 0; !result && i < bucket->attachments->len; i++)
        if (attachment_at(bucket, i)->version != bucket->version)
            result = replace_link(bucket, attachment_at(bucket, i), &layout, arming, old);
    publish_returns(active, arming, false);
    return result;
}
