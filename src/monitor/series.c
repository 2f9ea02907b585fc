#include "monitor/series.h"

#define OVERFLOW "\"(overflow)\""
#define ANY_JOB "jobid=" OVERFLOW
#define ANY_USER "user=" OVERFLOW
#define ANY_PROGRAM "executable=" OVERFLOW
#define ANY_LIBRARY "library=" OVERFLOW ",implementation=" OVERFLOW
#define ANY_ROUTINE "group=" OVERFLOW ",routine=" OVERFLOW

/* What a program's overflow row, with one of each kind under it, takes. */
#define OVERFLOW_SERIES (PROGRAM_COLUMNS + LIBRARY_COLUMNS + ROUTINE_COLUMNS)

struct cell {
    double value;
    uint64_t born; /* 0 while the series is left out */
};

struct row {
    struct series *series;
    enum row_kind kind;
    bool overflow;
    char *labels; /* its own, after those of its parent */
    char *all_labels;
    struct row *parent;
    GHashTable *children; /* labels -> struct row; NULL for a routine */
    uint64_t used_ns;
    uint64_t losses_ns; /* for loss__take */

    /* Only in a program's row. Each text is NULL where overflow has merged several. */
    char *job, *job_labels, *user_labels;
    int64_t uid;
    bool job_went_on;

    struct cell cells[];
};

struct series {
    GHashTable *programs; /* labels -> struct row */
    GHashTable *held;     /* the labels of a job or user -> the series that it has */
    uint32_t limit, count;
    uint64_t generation, now_ns;
};

static uint32_t held_by(const struct series *series, const char *holder)
{
    return holder ? GPOINTER_TO_UINT(g_hash_table_lookup(series->held, holder)) : 0;
}

static void charge_holder(struct series *series, const char *holder, int amount)
{
    uint32_t held = held_by(series, holder) + amount;

    if (holder && held)
        g_hash_table_insert(series->held, g_strdup(holder), GUINT_TO_POINTER(held));
    else if (holder)
        g_hash_table_remove(series->held, holder);
}

static void charge(const struct row *row, int sign)
{
    int amount = sign * (int)columns__count(row->kind);

    while (row->parent)
        row = row->parent;
    row->series->count += amount;
    charge_holder(row->series, row->job_labels, amount);
    charge_holder(row->series, row->user_labels, amount);
}

/* The more that a job and its user have, the more they must leave free. So a user gets at most
 * half of what the others leave, and a job a third. The last overflow rows always have room. */
static bool has_room(const struct series *series, const char *job_labels, const char *user_labels,
                     uint32_t wanted)
{
    return series->count + wanted + held_by(series, job_labels) + held_by(series, user_labels) +
               OVERFLOW_SERIES <=
           series->limit;
}

static void free_row(gpointer data)
{
    struct row *row = data;

    if (row->children)
        g_hash_table_unref(row->children);
    charge(row, -1);
    g_free(row->labels);
    g_free(row->all_labels);
    g_free(row->job);
    g_free(row->job_labels);
    g_free(row->user_labels);
    g_free(row);
}

static GHashTable *new_rows(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_row);
}

struct series *series__new(uint32_t limit)
{
    struct series *series = g_new0(struct series, 1);

    series->programs = new_rows();
    series->held = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    series->limit = limit;
    return series;
}

void series__free(struct series *series)
{
    g_hash_table_unref(series->programs);
    g_hash_table_unref(series->held);
    g_free(series);
}

void series__begin(struct series *series, uint64_t generation, uint64_t now_ns)
{
    GHashTableIter programs;

    series->generation = generation;
    series->now_ns = now_ns;
    g_hash_table_iter_init(&programs, series->programs);
    for (void *row; g_hash_table_iter_next(&programs, NULL, &row);)
        ((struct row *)row)->cells[PROGRAM_PROCESSES].value = 0;
}

static enum row_kind kind_under(const struct row *parent)
{
    return parent ? parent->kind + 1 : ROW_PROGRAM;
}

static struct row *add_row(struct series *series, const struct origin *origin, struct row *parent,
                           const char *labels)
{
    enum row_kind kind = kind_under(parent);
    struct row *row = g_malloc0(sizeof(*row) + columns__count(kind) * sizeof(struct cell));

    row->series = series;
    row->kind = kind;
    row->labels = g_strdup(parent ? labels : origin->program_labels);
    row->all_labels =
        parent ? g_strjoin(",", parent->all_labels, labels, NULL) : g_strdup(row->labels);
    row->parent = parent;
    row->children = kind == ROW_ROUTINE ? NULL : new_rows();
    for (unsigned i = 0; i < columns__count(kind); i++)
        if (!(columns__of(kind)[i].flags & COLUMN_OPTIONAL))
            row->cells[i].born = series->generation;
    if (kind == ROW_LIBRARY)
        row->cells[LIBRARY_INFO].value = 1;
    if (!parent) {
        row->job = g_strdup(origin->job);
        row->uid = origin->uid;
        row->job_labels = g_strdup(origin->job_labels);
        row->user_labels = g_strdup(origin->user_labels);
    }
    charge(row, 1);
    g_hash_table_insert(parent ? parent->children : series->programs, row->labels, row);
    return row;
}

struct row *series__find(const struct series *series, const struct origin *origin,
                         const struct row *parent, const char *labels)
{
    return parent ? g_hash_table_lookup(parent->children, labels)
                  : g_hash_table_lookup(series->programs, origin->program_labels);
}

static struct row *overflow_under(struct series *series, const struct origin *origin,
                                  enum row_kind kind)
{
    static const char *const labels[ROW_KINDS] = {NULL, ANY_LIBRARY, ANY_ROUTINE};
    struct row *rows[ROW_KINDS], *parent = NULL;

    for (int i = 0; i < ROW_KINDS; i++) {
        parent = rows[i] = series__find(series, origin, parent, labels[i])
                               ?: add_row(series, origin, parent, labels[i]);
        rows[i]->overflow = true;
        rows[i]->used_ns = series->now_ns;
    }
    return rows[kind];
}

/* That of the job if there is room for it, else that of the user, else that of the node. */
static struct row *overflow_row(struct series *series, const struct origin *origin,
                                enum row_kind kind)
{
    g_autofree char *of_job = g_strjoin(",", origin->job_labels, ANY_PROGRAM, NULL);
    g_autofree char *of_user = g_strjoin(",", ANY_JOB, origin->user_labels, ANY_PROGRAM, NULL);
    struct origin wider = {origin->job, origin->uid, origin->user_labels, origin->job_labels,
                           of_job};

    if (!series__find(series, &wider, NULL, NULL) &&
        !has_room(series, NULL, origin->user_labels, OVERFLOW_SERIES))
        wider = (struct origin){.user_labels = origin->user_labels, .program_labels = of_user};
    if (!series__find(series, &wider, NULL, NULL) && !has_room(series, NULL, NULL, OVERFLOW_SERIES))
        wider = (struct origin){.program_labels = ANY_JOB "," ANY_USER "," ANY_PROGRAM};
    return overflow_under(series, &wider, kind);
}

struct row *series__use(struct series *series, const struct origin *origin, struct row *parent,
                        const char *labels)
{
    enum row_kind kind = kind_under(parent);
    struct row *row = series__find(series, origin, parent, labels);

    /* An overflow row comes with its children, so none may be named like one by a process. */
    if (parent ? parent->overflow : g_str_has_suffix(origin->program_labels, "," ANY_PROGRAM))
        return overflow_row(series, origin, kind);
    if (!row && !has_room(series, origin->job_labels, origin->user_labels, columns__count(kind)))
        return overflow_row(series, origin, kind);
    row = row ?: add_row(series, origin, parent, labels);
    for (struct row *above = row; above; above = above->parent)
        above->used_ns = series->now_ns;
    return row;
}

static void add_loss_under(const struct row *parent, struct loss loss)
{
    GHashTableIter children;

    g_hash_table_iter_init(&children, parent->children);
    for (struct row *row; g_hash_table_iter_next(&children, NULL, (void **)&row);) {
        double ns = (double)loss__take(loss, &row->losses_ns);

        row__add(row, (double[COVERAGE_COLUMNS]){ns, ns, ns}, COVERAGE_COLUMNS);
        if (row->children)
            add_loss_under(row, loss);
    }
}

void series__add_losses(struct series *series, const struct losses *losses)
{
    GHashTableIter programs;

    g_hash_table_iter_init(&programs, series->programs);
    for (struct row *row; g_hash_table_iter_next(&programs, NULL, (void **)&row);) {
        struct loss loss = losses__of(losses, row->job, row->uid);

        if (loss.length_ns)
            add_loss_under(row, loss);
    }
}

static gboolean expire_row(gpointer labels, gpointer data, gpointer job_goes_on)
{
    struct row *row = data;

    (void)labels;
    if (job_goes_on)
        row->used_ns = row->series->now_ns;
    if (row->children)
        g_hash_table_foreach_remove(row->children, expire_row, job_goes_on);
    return row->series->now_ns - row->used_ns > SERIES_KEEP_NS;
}

static gboolean expire_program(gpointer labels, gpointer data, gpointer snapshot)
{
    struct row *row = data;
    /* A job that has gone since the last round may have ended just now. */
    bool went_on = row->job_went_on;

    row->job_went_on = row->job && snapshot__job_goes_on(snapshot, row->job, row->uid);
    return expire_row(labels, row, GINT_TO_POINTER(went_on || row->job_went_on));
}

void series__expire(struct series *series, const struct snapshot *snapshot)
{
    g_hash_table_foreach_remove(series->programs, expire_program, (void *)snapshot);
}

uint32_t series__count(const struct series *series)
{
    return series->count;
}

void row__add(struct row *row, const double *amounts, unsigned count)
{
    for (unsigned i = 0; i < count; i++) {
        row->cells[i].value += amounts[i];
        if (amounts[i] && !row->cells[i].born)
            row->cells[i].born = row->series->generation;
    }
}

void row__add_to_children(const struct row *row, const double *amounts, unsigned count)
{
    GHashTableIter children;

    g_hash_table_iter_init(&children, row->children);
    for (void *child; g_hash_table_iter_next(&children, NULL, &child);)
        row__add(child, amounts, count);
}

bool row__is_overflow(const struct row *row)
{
    return row->overflow;
}

static void list_rows(GHashTable *rows, GPtrArray **lists)
{
    GHashTableIter iterator;

    g_hash_table_iter_init(&iterator, rows);
    for (void *data; g_hash_table_iter_next(&iterator, NULL, &data);) {
        struct row *row = data;

        g_ptr_array_add(lists[row->kind], row);
        if (row->children)
            list_rows(row->children, lists);
    }
}

static void write_cell(const struct row *row, unsigned index, struct exposition *exposition)
{
    const struct column *column = &columns__of(row->kind)[index];
    const struct cell *cell = &row->cells[index];

    if (!cell->born)
        return;

    g_autofree char *more =
        column->label ? g_strconcat(row->all_labels, ",", column->label, NULL) : NULL;
    exposition__sample(exposition, column->name, more ?: row->all_labels,
                       column->flags & COLUMN_TIME ? cell->value / SECOND : cell->value,
                       column->flags & COLUMN_GAUGE ? 0 : cell->born);
}

static void write_rows(enum row_kind kind, const GPtrArray *rows, struct exposition *exposition)
{
    const struct column *columns = columns__of(kind);

    for (unsigned first = 0, end = 1; first < columns__count(kind); first = end++) {
        while (end < columns__count(kind) && !columns[end].help)
            end++;
        exposition__family(exposition, columns[first].histogram ?: columns[first].name,
                           columns[first].histogram ? "histogram" : NULL, columns[first].help);
        for (guint i = 0; i < rows->len; i++)
            for (unsigned index = first; index < end; index++)
                write_cell(rows->pdata[i], index, exposition);
    }
}

void series__write(const struct series *series, struct exposition *exposition)
{
    GPtrArray *lists[ROW_KINDS];

    for (int kind = 0; kind < ROW_KINDS; kind++)
        lists[kind] = g_ptr_array_new();
    list_rows(series->programs, lists);
    for (int kind = 0; kind < ROW_KINDS; kind++) {
        write_rows(kind, lists[kind], exposition);
        g_ptr_array_unref(lists[kind]);
    }
}
