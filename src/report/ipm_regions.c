#include "report/ipm_regions.h"

#include "base/order.h"
#include "profile/amount.h"
#include "profile/pack.h"

#include <inttypes.h>
#include <math.h>

#define LONGEST_WORD 64
#define LONGEST_PATH 1024
#define OUTSIDE "ipm_noregion"
#define RESERVED "parse_none" /* ipm_parse's own name for being in no region */

struct ipm_regions {
    const struct profile *profile;
    GPtrArray *labels;   /* char *, by IPM's number; 0 is outside all regions */
    GHashTable *numbers; /* a region's name -> its number */
    bool listed;
};

/* What one rank spent in one region, or on one routine there. */
struct part {
    guint region;
    uint32_t routine; /* PROFILE_NONE for the region itself, which comes first */
    uint64_t calls, bytes, ns;
};

char *ipm__word(const char *text, bool is_path)
{
    const char *whole = text && *text ? text : "unknown";
    char *word = g_strndup(whole, is_path ? LONGEST_PATH : LONGEST_WORD);
    size_t start = 0;

    for (size_t i = 0; word[i]; i++) {
        bool is_sign = strchr(".+-", word[i]);

        if (is_path && word[i] == '/' && word[i + 1])
            start = i + 1;
        else if (!g_ascii_isalnum(word[i]) && (!is_sign || i == start))
            word[i] = '_';
    }
    if (strlen(word + start) > LONGEST_WORD)
        word[start + LONGEST_WORD] = '\0';
    return word;
}

double ipm__divisor(uint64_t ns)
{
    return (double)MAX(ns, 1) / 1e9;
}

struct ipm_regions *ipm_regions__new(const struct mpi_summary *summary)
{
    struct ipm_regions *regions = g_new0(struct ipm_regions, 1);
    g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);

    regions->profile = summary->whole->profile;
    regions->labels = g_ptr_array_new_with_free_func(g_free);
    regions->numbers = g_hash_table_new(g_str_hash, g_str_equal);
    g_ptr_array_add(regions->labels, g_strdup(OUTSIDE));
    g_hash_table_add(taken, OUTSIDE);
    for (guint i = 0; i < summary->regions->len; i++) {
        const char *name = ((const struct mpi_region_summary *)summary->regions->pdata[i])->name;
        char *label = ipm__word(name, false);

        for (char *reserved; (reserved = strstr(label, RESERVED));)
            *reserved = 'P';
        while (g_hash_table_contains(taken, label)) {
            g_autofree char *shorter = label;

            label = g_strdup_printf("%s_%u", shorter, i + 1);
        }
        g_hash_table_add(taken, label);
        g_hash_table_insert(regions->numbers, (void *)name, GUINT_TO_POINTER(regions->labels->len));
        g_ptr_array_add(regions->labels, label);
    }
    return regions;
}

void ipm_regions__free(struct ipm_regions *regions)
{
    g_ptr_array_unref(regions->labels);
    g_hash_table_unref(regions->numbers);
    g_free(regions);
}

static guint number_of(const struct ipm_regions *regions, uint32_t region)
{
    if (region == PROFILE_NONE)
        return 0;
    return GPOINTER_TO_UINT(
        g_hash_table_lookup(regions->numbers, regions->profile->regions->pdata[region]));
}

static const char *name_of(const struct ipm_regions *regions, uint32_t routine)
{
    return ((const struct routine *)regions->profile->routines->pdata[routine])->name;
}

/* ---- regions ---- */

static int compare_parts(gconstpointer left, gconstpointer right)
{
    const struct part *one = left, *other = right;

    return ORDER(one->region, other->region) ?: ORDER(one->routine + 1, other->routine + 1);
}

static void take_from(struct part *whole, const struct part *part)
{
    whole->calls = amount__less(whole->calls, part->calls);
    whole->bytes = amount__less(whole->bytes, part->bytes);
    whole->ns = amount__less(whole->ns, part->ns);
}

static struct part *part_at(GArray *parts, guint index)
{
    return &g_array_index(parts, struct part, index);
}

/* All starts outside the regions, and what is known to be in one moves there. So sampled time stays
 * in the sums. As in IPM, MPI_Init and MPI_Finalize take no time. */
static GArray *divide(const struct ipm_regions *regions, const struct mpi_rank_view *view)
{
    GArray *parts = g_array_new(FALSE, TRUE, sizeof(struct part));
    const struct mpi_rank_call *calls = (const struct mpi_rank_call *)view->calls->data;
    g_autoptr(GArray) listed = process__list_details(view->totals.process, DETAIL_MPI_REGION);
    const struct mpi_region *visits = (const struct mpi_region *)listed->data;
    unsigned count = listed->len;

    for (guint i = 0; i < view->calls->len; i++) {
        const struct mpi_traffic *all = &calls[i].traffic;
        bool is_free = mpi_call__is_outside_wall(calls[i].row->routine->name);
        struct part part = {0, calls[i].row->tally.routine, all->calls.value, all->bytes.value,
                            is_free ? 0 : all->time.ns};

        g_array_append_val(parts, part);
    }
    g_array_append_vals(parts, &(struct part){0, PROFILE_NONE, 1, 0, view->totals.wall_ns}, 1);
    for (unsigned i = 0; i < count; i++) {
        struct part part = {number_of(regions, visits[i].region), PROFILE_NONE, visits[i].entries,
                            0, visits[i].wall_ns};

        if (!part.region)
            continue;
        take_from(part_at(parts, view->calls->len), &(struct part){.ns = part.ns});
        g_array_append_val(parts, part);
    }
    for (unsigned i = 0; i < view->entry_count; i++) {
        const struct mpi_entry *entry = &view->entries[i];
        const struct mpi_rank_call *call = mpi_rank_view__call(view, entry->routine);
        struct part part = {number_of(regions, entry->region), entry->routine, entry->calls,
                            entry->bytes, entry->total_ns};

        if (!call || !part.region || mpi_call__is_outside_wall(call->row->routine->name))
            continue;
        take_from(part_at(parts, call - calls), &part);
        g_array_append_val(parts, part);
        g_array_append_vals(parts, &(struct part){.region = part.region, PROFILE_NONE}, 1);
    }
    return parts;
}

static void join_equal_parts(GArray *parts)
{
    guint kept = 0;

    g_array_sort(parts, compare_parts);
    for (guint i = 0; i < parts->len; i++) {
        const struct part *part = part_at(parts, i);
        struct part *last = kept ? part_at(parts, kept - 1) : NULL;

        if (last && !compare_parts(last, part)) {
            amount__add(&last->calls, part->calls);
            amount__add(&last->bytes, part->bytes);
            amount__add(&last->ns, part->ns);
        } else {
            *part_at(parts, kept++) = *part;
        }
    }
    g_array_set_size(parts, kept);
}

/* Writes the region whose own part is at `first`, and returns where the next one's is. */
static guint write_region(const struct ipm_regions *regions, GArray *parts, guint first,
                          struct usage usage, FILE *out)
{
    const struct part *region = part_at(parts, first);
    uint64_t mpi_ns = 0;
    guint end = first + 1;

    for (; end < parts->len && part_at(parts, end)->region == region->region; end++)
        amount__add(&mpi_ns, part_at(parts, end)->ns);
    fprintf(out,
            "<region label=\"%s\" nexits=\"%" PRIu64 "\" wtime=\"%.9e\" utime=\"%.9e\" "
            "stime=\"%.9e\" mtime=\"%.9e\" id=\"%u\" >\n",
            (char *)regions->labels->pdata[region->region], region->calls,
            ipm__divisor(MAX(region->ns, region->region ? 0 : mpi_ns)), (double)usage.user_ns / 1e9,
            (double)usage.system_ns / 1e9, end > first + 1 ? ipm__divisor(mpi_ns) : 0,
            region->region);
    for (guint i = first + 1; i < end; i++) {
        const struct part *part = part_at(parts, i);
        g_autofree char *name = ipm__word(name_of(regions, part->routine), false);

        if (part->calls || part->ns)
            fprintf(out,
                    "<func name=\"%s\" count=\"%" PRIu64 "\" bytes=\"%" PRIu64
                    "\" > %.9e </func>\n",
                    name, part->calls, part->bytes, (double)part->ns / 1e9);
    }
    fputs("</region>\n", out);
    return end;
}

static void write_regions(struct ipm_regions *regions, const struct mpi_rank_view *view, FILE *out)
{
    g_autoptr(GArray) parts = divide(regions, view);
    guint count = 0;

    /* ipm_parse numbers the regions by their order in the first task, so that one has them all. */
    for (guint i = 0; !regions->listed && i < regions->labels->len; i++)
        g_array_append_vals(parts, &(struct part){.region = i, PROFILE_NONE}, 1);
    regions->listed = true;
    join_equal_parts(parts);
    for (guint i = 0; i < parts->len; i++)
        count += part_at(parts, i)->routine == PROFILE_NONE;
    fprintf(out, "<regions n=\"%u\" >\n", count);
    /* CPU time is known only for the whole process. */
    for (guint i = 0; i < parts->len;)
        i = write_region(regions, parts, i,
                         count == 1 ? view->totals.process->usage : (struct usage){0}, out);
    fputs("</regions>\n", out);
}

/* ---- hash ---- */

static bool is_hashed(const struct ipm_regions *regions, const struct mpi_rank_view *view,
                      const struct mpi_entry *entry)
{
    return entry->calls && mpi_rank_view__call(view, entry->routine) &&
           !mpi_call__is_outside_wall(name_of(regions, entry->routine));
}

/* ipm_parse takes count times bytes for the volume, so the size is the mean of the entry's calls.
 * IPM writes 0 where there is no partner; -1 keeps such calls out of rank 0's column. */
static void write_hash(const struct ipm_regions *regions, const struct mpi_rank_view *view,
                       FILE *out)
{
    uint64_t calls = 0;
    guint keys = 0;

    for (unsigned i = 0; i < view->entry_count; i++) {
        if (is_hashed(regions, view, &view->entries[i])) {
            amount__add(&calls, view->entries[i].calls);
            keys++;
        }
    }
    fprintf(out, "<hash nlog=\"%" PRIu64 "\" nkey=\"%u\" >\n", calls, keys);
    for (unsigned i = 0; i < view->entry_count; i++) {
        const struct mpi_entry *entry = &view->entries[i];

        if (!is_hashed(regions, view, entry))
            continue;

        g_autofree char *name = ipm__word(name_of(regions, entry->routine), false);
        fprintf(out,
                "<hent key=\"%032X\" call=\"%s\" bytes=\"%.0f\" orank=\"%d\" region=\"%u\" "
                "callsite=\"0\" count=\"%" PRIu64 "\" tid=\"0\" >%.9e %.9e %.9e</hent>\n",
                i + 1, name, round((double)entry->bytes / (double)entry->calls),
                MAX(entry->partner, -1), number_of(regions, entry->region), entry->calls,
                (double)entry->total_ns / 1e9, (double)entry->min_ns / 1e9,
                (double)entry->max_ns / 1e9);
    }
    fputs("</hash>\n", out);
}

void ipm_regions__write(struct ipm_regions *regions, const struct mpi_rank_view *view, FILE *out)
{
    write_regions(regions, view, out);
    write_hash(regions, view, out);
}
