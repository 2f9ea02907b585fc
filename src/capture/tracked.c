#include "capture/tracked.h"

static void release_mapping(void *pointer)
{
    struct mapping *mapping = pointer;

    if (mapping->file)
        file__release(mapping->file);
}

static void release_use(void *use)
{
    file__release(((struct use *)use)->file);
    g_free(((struct use *)use)->path);
}

struct tracked *tracked__new(int pid, uint64_t start_ns)
{
    struct tracked *process = g_new0(struct tracked, 1);

    process->pid = process->tid = pid;
    process->start_ns = start_ns;
    process->membership.owner = -1;
    process->mappings = g_array_new(FALSE, FALSE, sizeof(struct mapping));
    g_array_set_clear_func(process->mappings, release_mapping);
    process->uses = g_array_new(FALSE, FALSE, sizeof(struct use));
    g_array_set_clear_func(process->uses, release_use);
    process->callees = g_hash_table_new(NULL, NULL);
    process->sampled = g_hash_table_new(NULL, NULL);
    process->record = process__new(pid);
    return process;
}

void tracked__free(struct tracked *process)
{
    g_array_unref(process->mappings);
    g_array_unref(process->uses);
    g_hash_table_unref(process->callees);
    g_hash_table_unref(process->sampled);
    g_free(process->membership.job);
    g_free(process->claimed_job);
    if (process->environment)
        g_string_free(process->environment, TRUE);
    g_free(process->next_comm);
    g_free(process->next_executable);
    g_free(process);
}

static struct mapping *mapping_at(const struct tracked *process, unsigned index)
{
    return &g_array_index(process->mappings, struct mapping, index);
}

/* The kernel does not report munmap, so a mapping lasts until another covers it. */
void tracked__map(struct tracked *process, const struct mapping *mapping)
{
    for (unsigned i = process->mappings->len; i-- > 0;) {
        if (mapping_at(process, i)->start >= mapping->start &&
            mapping_at(process, i)->end <= mapping->end) {
            g_array_remove_index(process->mappings, i);
            g_hash_table_remove_all(process->callees);
        }
    }
    g_array_append_val(process->mappings, *mapping);
}

bool tracked__is_in_exec(const struct tracked *process)
{
    return process->exec_ns > process->image_ns;
}

bool tracked__has_news(const struct tracked *process)
{
    return process->uses->len || process->record->threads->len || process->record->gaps->len;
}

static void replace(char **text, char *by)
{
    if (!by)
        return;
    g_free(*text);
    *text = by;
}

void tracked__name(struct tracked *process, char *comm, char *executable)
{
    bool later = tracked__is_in_exec(process);

    replace(later ? &process->next_comm : &process->record->comm, comm);
    replace(later ? &process->next_executable : &process->record->executable, executable);
}

static bool maps_since_exec(const struct tracked *process, const struct file *file)
{
    for (unsigned i = 0; i < process->mappings->len; i++)
        if (mapping_at(process, i)->file == file &&
            mapping_at(process, i)->since_ns >= process->exec_ns)
            return true;
    return false;
}

void tracked__restart(struct tracked *process, uint64_t start_ns)
{
    process->record = process__new(process->pid);
    process->start_ns = start_ns;
    process->shown = process->shown_working = false;
    for (unsigned i = process->uses->len; i-- > 0;) {
        struct use *use = &g_array_index(process->uses, struct use, i);

        use->since_ns = start_ns;
        if (!maps_since_exec(process, use->file))
            g_array_remove_index(process->uses, i);
    }
}

struct process *tracked__own_paths(const struct tracked *process, struct process *record,
                                   struct profile *profile)
{
    g_autoptr(GPtrArray) paths = NULL;

    for (unsigned i = 0; i < process->uses->len; i++) {
        const struct use *use = &g_array_index(process->uses, struct use, i);

        if (!use->path)
            continue;

        uint32_t library = profile__library(profile, use->file->path);
        if (!paths)
            paths = g_ptr_array_new();
        while (paths->len < profile->libraries->len)
            g_ptr_array_add(paths, profile->libraries->pdata[paths->len]);
        paths->pdata[library] = use->path;
    }
    if (!paths)
        return record;

    struct profile renamed = *profile;
    renamed.libraries = paths;

    struct process *copy = process__copy(record, &renamed, profile);
    process__free(record);
    return copy;
}

void tracked__finish_exec(struct tracked *process)
{
    for (unsigned i = process->mappings->len; i-- > 0;)
        if (mapping_at(process, i)->since_ns < process->exec_ns)
            g_array_remove_index(process->mappings, i);
    for (unsigned i = 0; i < process->uses->len; i++) {
        struct use *use = &g_array_index(process->uses, struct use, i);

        if (!use->until_ns && !maps_since_exec(process, use->file))
            use->until_ns = process->exec_ns;
    }
    g_hash_table_remove_all(process->callees);
    process->image_ns = process->exec_ns;
    tracked__name(process, g_steal_pointer(&process->next_comm),
                  g_steal_pointer(&process->next_executable));
    process->tid = process->pid;
    process->asked = process->labelled = process->watched = process->excluded = false;
}

void tracked__inherit(struct tracked *child, const struct tracked *parent)
{
    child->execs = parent->execs;
    child->parent = parent->pid;
    child->membership = parent->membership;
    child->membership.job = g_strdup(parent->membership.job);
    child->claimed_job = g_strdup(parent->claimed_job);
    child->excluded = parent->excluded;
    child->has_executable = parent->has_executable;
    child->record->executable = g_strdup(parent->record->executable);
    child->record->comm = g_strdup(parent->record->comm);
    g_array_append_vals(child->mappings, parent->mappings->data, parent->mappings->len);
    for (unsigned i = 0; i < child->mappings->len; i++)
        if (mapping_at(child, i)->file)
            mapping_at(child, i)->file->users++;
    for (unsigned i = 0; i < parent->uses->len; i++) {
        const struct use *use = &g_array_index(parent->uses, struct use, i);

        if (!use->until_ns)
            tracked__use(child, use->file, child->start_ns)->path = g_strdup(use->path);
    }
}

void tracked__drop_uses(struct tracked *process)
{
    for (unsigned i = process->mappings->len; i-- > 0;)
        if (mapping_at(process, i)->file && mapping_at(process, i)->file->routines->len)
            g_array_remove_index(process->mappings, i);
    g_array_set_size(process->uses, 0);
}

struct use *tracked__use(struct tracked *process, struct file *file, uint64_t since_ns)
{
    struct use fresh = {.file = file, .since_ns = since_ns};

    for (unsigned i = 0; i < process->uses->len; i++) {
        struct use *use = &g_array_index(process->uses, struct use, i);

        if (use->file == file) {
            use->until_ns = 0;
            return use;
        }
    }
    file->users++;
    g_array_append_val(process->uses, fresh);
    return &g_array_index(process->uses, struct use, process->uses->len - 1);
}

struct file *tracked__locate(const struct tracked *process, uint64_t address, uint64_t *offset)
{
    for (unsigned i = process->mappings->len; i-- > 0;) {
        const struct mapping *mapping = mapping_at(process, i);

        if (address >= mapping->start && address < mapping->end) {
            *offset = address - mapping->start + mapping->offset;
            return mapping->file;
        }
    }
    return NULL;
}

uint64_t tracked__address_of(const struct tracked *process, const struct file *file,
                             uint64_t offset)
{
    for (unsigned i = process->mappings->len; i-- > 0;) {
        const struct mapping *mapping = mapping_at(process, i);
        uint64_t address = mapping->start + offset - mapping->offset, found = 0;

        if (mapping->file == file && tracked__locate(process, address, &found) == file &&
            found == offset)
            return address;
    }
    return 0;
}

bool tracked__find_thread(struct tracked *process)
{
    int tid = proc__live_thread(process->pid);

    if (tid)
        process->tid = tid;
    return tid;
}
