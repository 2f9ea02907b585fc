/* The tables of a process's details. */
#include "profile/pack.h"
#include "profile/process.h"

#include <string.h>

/* Up to here a scan is as quick as an index. */
#define SCANNED_ENTRIES 16

struct table {
    char *entries;
    uint32_t count, room;
    /* An open-addressed index of 2 * room slots, each an entry's place plus 1, or 0. A GHashTable
     * would need pointers into `entries`, which move. NULL until it is needed. */
    uint32_t *slots;
    uint8_t *packed; /* if not NULL, it has the entries, and the rest is 0 */
};

struct detail_tables {
    struct table of[DETAIL_KINDS];
};

static const struct layout *layout_of(enum detail kind)
{
    return layout__of(RECORD_DETAILS + kind);
}

/* FNV-1a over words, of which every key is a whole number. */
static uint32_t hash_key(const char *key, size_t size)
{
    uint64_t hash = 0xcbf29ce484222325;

    for (size_t at = 0; at < size; at += sizeof(uint32_t)) {
        uint32_t word;

        memcpy(&word, key + at, sizeof(word));
        hash = (hash ^ word) * 0x100000001b3;
        hash ^= hash >> 29;
    }
    return (uint32_t)hash;
}

/* The slot that leads to the key's entry, or the free one that would. */
static uint32_t *slot_for(const struct table *table, const struct layout *layout, const void *key)
{
    uint32_t mask = 2 * table->room - 1, at = hash_key(key, layout->key_size) & mask;

    while (table->slots[at] && memcmp(table->entries + (table->slots[at] - 1) * layout->size, key,
                                      layout->key_size) != 0)
        at = (at + 1) & mask;
    return &table->slots[at];
}

static void *find(struct table *table, const struct layout *layout, const void *key)
{
    if (table->count <= SCANNED_ENTRIES) {
        for (uint32_t i = 0; i < table->count; i++) {
            if (memcmp(table->entries + i * layout->size, key, layout->key_size) == 0)
                return table->entries + i * layout->size;
        }
        return NULL;
    }
    if (!table->slots) {
        table->slots = g_new0(uint32_t, 2 * (size_t)table->room);
        for (uint32_t i = 0; i < table->count; i++)
            *slot_for(table, layout, table->entries + i * layout->size) = i + 1;
    }

    uint32_t slot = *slot_for(table, layout, key);
    return slot ? table->entries + (slot - 1) * layout->size : NULL;
}

static void append(struct table *table, const struct layout *layout, const void *entry)
{
    if (table->count == table->room) {
        table->room = MAX(2 * table->room, 4);
        table->entries = g_realloc_n(table->entries, table->room, layout->size);
        g_clear_pointer(&table->slots, g_free);
    }
    memcpy(table->entries + table->count++ * layout->size, entry, layout->size);
    if (table->slots)
        *slot_for(table, layout, entry) = table->count;
}

void process__add_detail(struct process *process, enum detail kind, const void *entry)
{
    if (!process->details)
        process->details = g_new0(struct detail_tables, 1);

    struct table *table = &process->details->of[kind];
    void *known = find(table, layout_of(kind), entry);
    if (known)
        layout__add(RECORD_DETAILS + kind, known, entry);
    else
        append(table, layout_of(kind), entry);
}

static void unpack(struct table *table, const struct layout *layout)
{
    g_autoptr(GArray) entries = packed__open(table->packed, layout->size);

    g_clear_pointer(&table->packed, g_free);
    for (guint i = 0; i < entries->len; i++)
        append(table, layout, entries->data + i * layout->size);
}

void process__pack_details(struct process *process)
{
    for (int kind = 0; process->details && kind < DETAIL_KINDS; kind++) {
        unsigned count;
        g_autofree void *entries = process__take_details(process, kind, &count);

        process->details->of[kind].packed = packed__new(entries, layout_of(kind)->size, count);
    }
}

GArray *process__list_details(const struct process *process, enum detail kind)
{
    static const struct table empty;
    const struct table *table = process->details ? &process->details->of[kind] : &empty;

    return g_array_append_vals(packed__open(table->packed, layout_of(kind)->size), table->entries,
                               table->count);
}

const void *process__details(const struct process *process, enum detail kind, unsigned *count)
{
    if (process->details && process->details->of[kind].packed)
        unpack(&process->details->of[kind], layout_of(kind));
    *count = process->details ? process->details->of[kind].count : 0;
    return *count ? process->details->of[kind].entries : NULL;
}

bool process__has_details(const struct process *process, enum detail kind)
{
    return process->details &&
           (process->details->of[kind].count || process->details->of[kind].packed);
}

bool process__has_detail(struct process *process, enum detail kind, const void *key)
{
    return process->details && find(&process->details->of[kind], layout_of(kind), key);
}

void *process__take_details(struct process *process, enum detail kind, unsigned *count)
{
    void *entries = (void *)process__details(process, kind, count);

    if (entries) {
        g_free(process->details->of[kind].slots);
        process->details->of[kind] = (struct table){0};
    }
    return entries;
}

static void add_table(struct process *process, const struct process *part, enum detail kind)
{
    if (!process__has_details(part, kind))
        return;

    const struct table *table = &part->details->of[kind];
    size_t size = layout_of(kind)->size;
    g_autoptr(GArray) opened = table->packed ? packed__open(table->packed, size) : NULL;

    for (guint i = 0; opened && i < opened->len; i++)
        process__add_detail(process, kind, opened->data + i * size);
    for (uint32_t i = 0; i < table->count; i++)
        process__add_detail(process, kind, table->entries + i * size);
}

void process__add_details(struct process *process, const struct process *part)
{
    for (int kind = 0; part->details && kind < DETAIL_KINDS; kind++)
        add_table(process, part, kind);
}

void process__copy_details(struct process *empty, const struct process *original)
{
    if (!original->details)
        return;
    empty->details = g_new0(struct detail_tables, 1);
    for (int kind = 0; kind < DETAIL_KINDS; kind++) {
        const struct table *table = &original->details->of[kind];

        if (table->packed)
            add_table(empty, original, kind);
        else if (table->count)
            empty->details->of[kind] = (struct table){
                .entries = g_memdup2(table->entries, table->room * layout_of(kind)->size),
                .count = table->count,
                .room = table->room};
    }
}

struct process *profile__sum_details(const struct profile *profile, enum detail kind)
{
    struct process *sum = process__new(0);

    for (guint i = 0; i < profile->processes->len; i++)
        add_table(sum, profile->processes->pdata[i], kind);
    return sum;
}

void process__clear_details(struct process *process)
{
    for (int kind = 0; process->details && kind < DETAIL_KINDS; kind++) {
        g_free(process->details->of[kind].entries);
        g_free(process->details->of[kind].packed);
        g_free(process->details->of[kind].slots);
    }
    g_clear_pointer(&process->details, g_free);
}

void process__renumber_details(struct process *process, renumber_fn *renumber, void *context)
{
    for (int kind = 0; process->details && kind < DETAIL_KINDS; kind++) {
        struct table *table = &process->details->of[kind];
        size_t size = layout_of(kind)->size;
        g_autoptr(GArray) opened = table->packed ? packed__open(table->packed, size) : NULL;
        char *entries = opened ? opened->data : table->entries;
        uint32_t count = opened ? opened->len : table->count;

        g_clear_pointer(&table->slots, g_free);
        for (uint32_t i = 0; i < count; i++)
            layout__renumber(RECORD_DETAILS + kind, entries + i * size, renumber, context);
        if (opened) {
            g_free(table->packed);
            table->packed = packed__new(entries, size, count);
        }
    }
}
