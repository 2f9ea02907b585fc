#include "report/page.h"

#include "base/text.h"

#include <inttypes.h>
#include <math.h>

#define GUTTER 2
#define COMFORTABLE_NAME 24
#define SHORTEST_NAME 12
#define MAX_COLUMNS 12

struct cell cell__time(uint64_t ns)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    double value = ns;
    size_t unit = 0;
    struct cell cell;

    for (; unit + 1 < G_N_ELEMENTS(units) && value >= 999.5; unit++)
        value /= 1000;

    int decimals = !unit || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
    snprintf(cell.text, sizeof(cell.text), "%.*f %s", decimals, value, ns ? units[unit] : "s");
    return cell;
}

struct cell cell__count(uint64_t count)
{
    char digits[24];
    int length = snprintf(digits, sizeof(digits), "%" PRIu64, count);
    struct cell cell = {""};

    for (int i = 0, at = 0; i < length; i++) {
        if (i && (length - i) % 3 == 0)
            cell.text[at++] = ',';
        cell.text[at++] = digits[i];
    }
    return cell;
}

struct cell page__marked(struct page *page, enum quality quality, const char *text)
{
    static const char *const marks[] = {"", "~", ">", "<", "?"};
    struct cell cell;

    page->marks |= 1U << quality;
    g_snprintf(cell.text, sizeof(cell.text), "%s%s", marks[quality],
               quality == QUALITY_UNKNOWN ? "" : text);
    return cell;
}

struct cell page__figure(struct page *page, struct figure figure)
{
    /* "Less than nothing" is only as good as the measurement that it came from. */
    bool is_nothing = figure.quality == QUALITY_UPPER_BOUND && !figure.ns;

    return page__marked(page, is_nothing ? QUALITY_ESTIMATE : figure.quality,
                        cell__time(figure.ns).text);
}

struct cell page__share(struct page *page, struct figure figure, uint64_t whole_ns)
{
    double share = figure__share(figure, whole_ns);
    char text[16];

    snprintf(text, sizeof(text), "%.1f%%", isnan(share) ? 0 : 100 * share);
    return page__marked(page, isnan(share) ? QUALITY_UNKNOWN : figure.quality, text);
}

struct cell page__calls(struct page *page, uint64_t calls, bool complete)
{
    return page__marked(page, complete ? QUALITY_EXACT : QUALITY_LOWER_BOUND,
                        cell__count(calls).text);
}

static struct cell three_digits(double value, const char *unit)
{
    int decimals = value >= 99.95 || value <= 0 ? 0 : value >= 9.995 ? 1 : value >= 0.9995 ? 2 : 3;
    struct cell cell;

    if (value >= 1e7 || (value > 0 && value < 0.0095))
        snprintf(cell.text, sizeof(cell.text), "%.1e%s", value, unit);
    else
        snprintf(cell.text, sizeof(cell.text), "%.*f%s", decimals, value, unit);
    return cell;
}

struct cell page__measure(struct page *page, struct measure measure)
{
    return page__marked(page, measure.quality, three_digits(measure.value, "").text);
}

struct cell page__flops(struct page *page, struct measure flops)
{
    static const char *const units[] = {"", " k", " M", " G", " T", " P", " E"};
    size_t unit = 0;

    for (; unit + 1 < G_N_ELEMENTS(units) && flops.value >= 999.5; unit++)
        flops.value /= 1000;
    return page__marked(
        page, flops.quality,
        (unit ? three_digits(flops.value, units[unit]) : cell__count((uint64_t)flops.value)).text);
}

struct cell page__rate(struct page *page, struct work work)
{
    if (work.flops.quality == QUALITY_UNKNOWN || work.flops.value <= 0)
        return (struct cell){""};
    return page__measure(page, work.gflops);
}

static int width_of_character(const char *text)
{
    gunichar character = g_utf8_get_char(text);

    return g_unichar_iszerowidth(character) ? 0 : g_unichar_iswide(character) ? 2 : 1;
}

static int width_of(const char *text)
{
    int width = 0;

    for (; *text; text = g_utf8_next_char(text))
        width += width_of_character(text);
    return width;
}

/* The end of the longest start of `text` that fits. */
static const char *fit(const char *text, int width)
{
    while (*text && (width -= width_of_character(text)) >= 0)
        text = g_utf8_next_char(text);
    return text;
}

/* Not between a number and its unit, nor within "ddot_ at 0.25 s". */
static bool may_break_at(const char *line, const char *space)
{
    size_t unit = strspn(space + 1, "numsKMGiB");
    const char *at = space - line >= 3 && g_str_has_prefix(space - 3, " at ") ? space - 3 : space;

    if (*space != ' ' || (g_str_has_prefix(at, " at ") && g_ascii_isdigit(at[4])))
        return false;
    return !(g_ascii_isdigit(space[-1]) && unit && !g_ascii_isalpha(space[1 + unit]));
}

void page__say(const struct page *page, const char *lead, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *raw = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autofree char *safe = text__printable(raw);
    int indent = strlen(lead);
    const char *rest = safe;

    do {
        const char *end = fit(rest, page->width - indent), *space = end;

        while (*end && space > rest && !may_break_at(rest, space))
            space--;
        if (space > rest)
            end = space;
        fprintf(page->out, "%-*s%.*s\n", indent, rest == safe ? lead : "", (int)(end - rest), rest);
        rest = end + strspn(end, " ");
    } while (*rest);
}

void page__legend(const struct page *page, const char *more)
{
    static const char *const meanings[] = {NULL, "~ estimate", "> at least", "< at most",
                                           "? unknown"};
    g_autoptr(GString) legend = g_string_new(NULL);

    for (enum quality quality = QUALITY_ESTIMATE; quality <= QUALITY_UNKNOWN; quality++)
        if (page->marks & 1U << quality)
            text__add_item(legend, meanings[quality]);
    g_string_append(legend, legend->len ? "; the rest is exact." : "All figures are exact.");
    fputc('\n', page->out);
    page__say(page, "", "%s%s", legend->str, more);
}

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
            *width = MAX(*width, width_of(table->cells->pdata[i]));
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
    int excess = width_of(name) - width;

    if (excess > 0) {
        const char *cut = fit(name, (width - 2) / (*name == '/' ? 4 : 2));
        const char *tail = fit(cut, excess + 2);

        /* The cut may fall in the middle of a wide character. */
        if (width_of(cut) - width_of(tail) < excess + 2)
            tail = fit(tail, 2);
        g_string_append_printf(line, "%.*s..%s", (int)(cut - name), name, tail);
    } else {
        g_string_append(line, name);
    }
    g_string_append_printf(line, "%*s", MAX(width - width_of(line->str + from), 0), "");
}

unsigned table__finish(struct table *table, const struct page *page)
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
            g_string_append_printf(line, "%*s%s", width - width_of(text), "", text);
        if (column == table->columns - 1) {
            fprintf(page->out, "%s\n", g_strchomp(line->str));
            g_string_truncate(line, 0);
        }
    }
    g_ptr_array_unref(table->cells);
    g_free(table);
    return shown;
}
