#include "report/table.h"

#include "base/text.h"
#include "report/width.h"

#define GUTTER 2
#define COMFORTABLE_NAME 24
#define SHORTEST_NAME 12
#define MAX_COLUMNS 12

struct table {
    GPtrArray *cells; /* the titles first */
    unsigned columns, name, optional;
    int widths[MAX_COLUMNS]; /* 0: left out */
    int widest[MAX_COLUMNS]; /* of a column of text; 0 for one of numbers */
    unsigned spare[MAX_COLUMNS], spares;
};

struct table *table__new(const char *const *titles, unsigned name, unsigned optional)
{
    struct table *table = g_new(struct table, 1);

    *table = (struct table){
        .cells = g_ptr_array_new_with_free_func(g_free), .name = name, .optional = optional};
    for (; titles[table->columns]; table->columns++)
        table__add(table, titles[table->columns]);
    return table;
}

void table__spare(struct table *table, unsigned column)
{
    table->spare[table->spares++] = column;
}

void table__text(struct table *table, unsigned column, int widest)
{
    table->widest[column] = widest;
}

void table__add(struct table *table, const char *text)
{
    g_ptr_array_add(table->cells, text__printable(text));
}

static int total_width(const struct table *table)
{
    int total = -GUTTER;

    for (unsigned i = 0; i < table->columns; i++)
        total += table->widths[i] ? table->widths[i] + GUTTER : 0;
    return total;
}

static void measure(struct table *table, int room)
{
    int *name = &table->widths[table->name];

    for (unsigned i = table->cells->len; i-- > 0;) {
        int *width = &table->widths[i % table->columns];

        if (i >= table->columns || *width)
            *width = MAX(*width, width__of(table->cells->pdata[i]));
    }
    for (unsigned i = 0; i < table->columns; i++)
        if (table->widest[i])
            table->widths[i] = MIN(table->widths[i], table->widest[i]);
    if (total_width(table) - MAX(*name - COMFORTABLE_NAME, 0) > room)
        for (unsigned i = table->optional; i < table->columns; i++)
            table->widths[i] = 0;

    int slack = MAX(*name - SHORTEST_NAME, 0);
    for (unsigned i = 0; i < table->spares && total_width(table) - slack > room; i++)
        table->widths[table->spare[i]] = 0;
    *name -= CLAMP(total_width(table) - room, 0, slack);
}

/* The end of a path or of a C++ name tells as much as its start. */
static void append_name(GString *line, const char *name, int width)
{
    size_t from = line->len;
    int excess = width__of(name) - width;

    if (excess > 0) {
        const char *cut = width__fit(name, (width - 2) / (*name == '/' ? 4 : 2));
        const char *tail = width__fit(cut, excess + 2);

        /* The cut may fall in the middle of a wide character. */
        if (width__of(cut) - width__of(tail) < excess + 2)
            tail = width__fit(tail, 2);
        g_string_append_printf(line, "%.*s..%s", (int)(cut - name), name, tail);
    } else {
        g_string_append(line, name);
    }
    g_string_append_printf(line, "%*s", MAX(width - width__of(line->str + from), 0), "");
}

unsigned table__finish_here(struct table *table, const struct page *page)
{
    g_autoptr(GString) line = g_string_new(NULL);
    unsigned shown = 0;

    measure(table, page->width);
    for (unsigned i = 0; i < table->cells->len; i++) {
        unsigned column = i % table->columns;
        int width = table->widths[column];
        const char *text = table->cells->pdata[i];

        shown |= width ? 1U << column : 0;
        if (width && line->len)
            g_string_append_printf(line, "%*s", GUTTER, "");
        if (width && (column == table->name || table->widest[column]))
            append_name(line, text, width);
        else if (width)
            g_string_append_printf(line, "%*s%s", width - width__of(text), "", text);
        if (column == table->columns - 1) {
            fprintf(page->out, "%s\n", g_strchomp(line->str));
            g_string_truncate(line, 0);
        }
    }
    g_ptr_array_unref(table->cells);
    g_free(table);
    return shown;
}

unsigned table__finish(struct table *table, const struct page *page)
{
    fputc('\n', page->out);
    return table__finish_here(table, page);
}
