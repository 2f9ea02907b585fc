#include "scale/writer.h"

#include "base/text.h"

#include <string.h>

#define FACT_COLUMN 13
#define WIDEST_TEXT 34

static GString *html_of(const struct writer *writer)
{
    return writer->document ? writer->document->body : NULL;
}

void writer__title(struct writer *writer, const char *title, const char *facts, const char *answer)
{
    g_autofree char *safe_facts = markup__sentence(facts), *safe_answer = markup__sentence(answer);

    if (writer->document) {
        document__section(writer->document, "overview", "Overview", NULL, NULL);
        markup__add(html_of(writer),
                    "<h1>%s</h1><p class=\"lead\">%s</p><p class=\"answer\">%s</p>",
                    label__of("%s", title).text, safe_facts, safe_answer);
        return;
    }
    page__say(&writer->page, "", "%s", title);
    page__say(&writer->page, "", "%s", facts);
    writer__say(writer, TONE_PLAIN, "%s", answer);
}

void writer__section(struct writer *writer, const char *id, const char *link, const char *heading,
                     const char *lead)
{
    g_autofree char *safe = markup__sentence(lead), *rule = g_strnfill(strlen(heading), '-');

    if (writer->document) {
        document__section(writer->document, id, link, heading, safe);
        return;
    }
    fprintf(writer->page.out, "\n%s\n%s\n", heading, rule);
    page__say(&writer->page, "", "%s", lead);
}

void writer__say(struct writer *writer, enum tone tone, const char *format, ...)
{
    static const char *const classes[] = {"plain", "note", "warning"};
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autofree char *safe = markup__sentence(text);
    if (writer->document) {
        markup__add(html_of(writer), "<p class=\"%s\">%s</p>", classes[tone], safe);
        return;
    }
    fputc('\n', writer->page.out);
    page__say(&writer->page, tone == TONE_WARNING ? "Warning: " : "", "%s", text);
}

void writer__fact(struct writer *writer, const char *name, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autofree char *safe = markup__sentence(text);
    if (writer->document) {
        g_string_append(html_of(writer), writer->in_facts ? "" : "<dl class=\"card\">");
        markup__add(html_of(writer), "<dt>%s</dt><dd>%s</dd>", label__of("%s", name).text, safe);
    } else {
        fputs(writer->in_facts ? "" : "\n", writer->page.out);
        page__say(&writer->page, label__of("%-*s  ", FACT_COLUMN - 2, name).text, "%s", text);
    }
    writer->in_facts = true;
}

void writer__end_facts(struct writer *writer)
{
    if (writer->document && writer->in_facts)
        g_string_append(html_of(writer), "</dl>");
    writer->in_facts = false;
}

void writer__verbatim(struct writer *writer, const char *lead, const char *lines)
{
    g_auto(GStrv) split = g_strsplit(lines, "\n", -1);
    g_autoptr(GString) safe = g_string_new(NULL);

    for (char **line = split; *line; line++) {
        g_autofree char *text = markup__sentence(g_strchomp(g_strdelimit(*line, "\t", ' ')));

        g_string_append_printf(safe, "%s%s\n", lead, text);
    }
    if (!writer->document)
        fputs(safe->str, writer->page.out);
    else if (safe->len)
        markup__add(html_of(writer), "<pre>%s</pre>", safe->str);
}

void writer__table(struct writer *writer, const struct column *columns, unsigned name)
{
    g_autoptr(GPtrArray) titles = g_ptr_array_new();

    if (writer->document) {
        writer->sheet = (struct sheet){.out = html_of(writer), .columns = columns};
        sheet__begin(&writer->sheet);
        return;
    }
    for (const struct column *column = columns; column->title; column++)
        g_ptr_array_add(titles, (char *)column->title);
    g_ptr_array_add(titles, NULL);

    unsigned count = titles->len - 1;
    writer->table =
        table__new((const char *const *)titles->pdata, name,
                   count - (columns[count - 1].kind == COLUMN_NAME && name < count - 1));
    for (unsigned i = 0; columns[i].title; i++)
        if (columns[i].kind != COLUMN_NUMBER && i != name)
            table__text(writer->table, i, WIDEST_TEXT);
}

void writer__end_table(struct writer *writer)
{
    if (writer->document) {
        sheet__end(&writer->sheet);
        return;
    }
    table__finish(writer->table, &writer->page);
}

void writer__text(struct writer *writer, const char *text)
{
    if (writer->document)
        sheet__text(&writer->sheet, text ?: "");
    else
        table__add(writer->table, label__of("%s", text ?: "").text);
}

void writer__quantity(struct writer *writer, struct quantity quantity)
{
    if (writer->document)
        sheet__quantity(&writer->sheet, quantity);
    else
        table__add(writer->table, quantity__text(quantity).text);
}

void writer__number(struct writer *writer, double value, enum unit unit)
{
    writer__quantity(writer, quantity__of(value, unit, QUALITY_EXACT));
}

void writer__bar(struct writer *writer, struct quantity quantity, double full)
{
    if (writer->document)
        sheet__bar(&writer->sheet, quantity, full, 0);
    else
        writer__quantity(writer, quantity);
}
