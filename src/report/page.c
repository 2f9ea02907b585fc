#include "report/page.h"

#include "base/text.h"
#include "report/quantities.h"
#include "report/width.h"

#include <inttypes.h>
#include <math.h>

#define NARROWEST 60

struct page page__on(FILE *out, int width)
{
    return (struct page){out, MAX(width, NARROWEST), 0};
}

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
    return page__marked(page, quantity__time(figure).quality, cell__time(figure.ns).text);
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
        const char *end = width__fit(rest, page->width - indent), *space = end;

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
