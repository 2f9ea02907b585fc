#include "capture/numbering.h"

#include "base/order.h"
#include "capture/notes.h"
#include "capture/policy.h"
#include "maps.h"

/* Calibration uses the last few probe numbers. */
#define LAST_PROBE (MAX_PROBES - 16)

struct numbering {
    GHashTable *families; /* name -> struct family */
    GPtrArray *routines;
    uint32_t next_probe;
};

static void free_routine(void *pointer)
{
    struct target_routine *routine = pointer;

    g_clear_pointer(&routine->returns, g_array_unref);
    g_free(routine);
}

static void free_family(void *pointer)
{
    for (struct family *family = pointer, *next; family; family = next) {
        next = family->next;
        g_ptr_array_unref(family->routines);
        g_free(family);
    }
}

struct numbering *numbering__new(void)
{
    struct numbering *numbering = g_new(struct numbering, 1);

    numbering->families = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_family);
    numbering->routines = g_ptr_array_new_with_free_func(free_routine);
    numbering->next_probe = 1;
    return numbering;
}

void numbering__free(struct numbering *numbering)
{
    g_ptr_array_unref(numbering->routines);
    g_hash_table_unref(numbering->families);
    g_free(numbering);
}

static struct family *family_named(struct numbering *numbering, const char *name)
{
    struct family *family = g_hash_table_lookup(numbering->families, name);

    if (!family) {
        family = g_new0(struct family, 1);
        family->number = g_hash_table_size(numbering->families);
        family->routines = g_ptr_array_new();
        family->first = family;
        g_hash_table_insert(numbering->families, (void *)name, family);
    }
    return family;
}

static uint32_t probes_of(const struct routine_plan *plan)
{
    return plan->bodies->len + EXTRA_PROBES;
}

/* Moves next_probe to the next run of free numbers that is long enough, so that a number is used
 * again as late as can be. `place` gets the index in numbering.routines that goes with it. */
static bool find_numbers(struct numbering *numbering, uint32_t count, unsigned *place)
{
    const GPtrArray *routines = numbering->routines;

    for (uint32_t least = numbering->next_probe;; least = 1) {
        uint32_t from = least;

        for (*place = 0; *place < routines->len; ++*place) {
            const struct target_routine *routine = routines->pdata[*place];

            if (routine->number >= from + count)
                break;
            from = MAX(from, routine->number + probes_of(routine->plan));
        }
        if (from + count <= LAST_PROBE) {
            numbering->next_probe = from;
            return true;
        }
        if (least == 1)
            return false;
    }
}

static void add_routine(struct numbering *numbering, struct file *file,
                        const struct routine_plan *plan, unsigned place)
{
    struct target_routine *routine = g_new0(struct target_routine, 1);

    routine->number = numbering->next_probe;
    routine->file = file;
    routine->family = family_named(numbering, plan->family);
    routine->plan = plan;
    numbering->next_probe += probes_of(plan);
    g_ptr_array_insert(numbering->routines, place, routine);
    g_ptr_array_add(routine->family->routines, routine);
    g_ptr_array_add(file->routines, routine);
    for (unsigned i = 0; i < plan->bodies->len; i++) {
        struct routine_body extent = {&g_array_index(plan->bodies, struct body, i), routine};

        g_array_append_val(file->extents, extent);
    }
}

static int by_start(const void *left, const void *right)
{
    const struct routine_body *a = left, *b = right;

    return ORDER(a->body->start, b->body->start);
}

/* IFUNC symbols can share an implementation, whose calls cannot be told apart. */
static const char *shares_code(GHashTable *entries, const struct routine_plan *plan)
{
    for (unsigned i = 0; i < plan->bodies->len; i++)
        if (!g_hash_table_add(entries, &g_array_index(plan->bodies, struct body, i).entry.offset))
            return "it shares its code with another target, under which its calls are counted";
    return NULL;
}

static bool may_have_probes(const struct numbering *numbering, uint32_t owner, uint32_t more)
{
    uint64_t own = 0, used = 0;

    for (unsigned i = 0; i < numbering->routines->len; i++) {
        const struct target_routine *routine = numbering->routines->pdata[i];

        used += probes_of(routine->plan);
        own += routine->file->owner == owner ? probes_of(routine->plan) : 0;
    }
    return owner == ANY_OWNER || policy__is_fair(own, more, used, LAST_PROBE);
}

bool numbering__add_file(struct numbering *numbering, struct file *file, struct run *run)
{
    g_autoptr(GHashTable) entries = g_hash_table_new(g_int64_hash, g_int64_equal);
    uint32_t count = 0;
    unsigned place = 0;

    for (unsigned i = 0; i < file->plans->len; i++)
        count += MIN(probes_of(file->plans->pdata[i]), MAX_PROBES - count);
    if (!may_have_probes(numbering, file->owner, count) || !find_numbers(numbering, count, &place))
        return false;
    for (unsigned i = 0; i < file->plans->len; i++) {
        const struct routine_plan *plan = file->plans->pdata[i];
        const char *problem = plan->problem ? plan->problem : shares_code(entries, plan);

        if (problem)
            notes__add(run, "%s in %s was not probed: %s.", plan->name, file->path, problem);
        else
            add_routine(numbering, file, plan, place++);
    }
    g_array_sort(file->extents, by_start);
    return true;
}

void numbering__drop_file(struct numbering *numbering, const struct file *file)
{
    guint place;

    if (!g_ptr_array_find(numbering->routines, file->routines->pdata[0], &place))
        return;
    for (unsigned i = 0; i < file->routines->len; i++) {
        struct target_routine *routine = file->routines->pdata[i];

        g_ptr_array_remove(routine->family->routines, routine);
    }
    g_ptr_array_remove_range(numbering->routines, place, file->routines->len);
}

static int compare_number(const void *key, const void *element)
{
    uint32_t number = *(const uint32_t *)key;
    const struct target_routine *routine = *(void *const *)element;

    return ORDER(number, routine->number);
}

struct target_routine *numbering__routine(const struct numbering *numbering, uint32_t number)
{
    const GPtrArray *routines = numbering->routines;
    struct target_routine **found = routines->len ? bsearch(&number, routines->pdata, routines->len,
                                                            sizeof(void *), compare_number)
                                                  : NULL;

    return found ? *found : NULL;
}

const GPtrArray *numbering__routines(const struct numbering *numbering)
{
    return numbering->routines;
}
