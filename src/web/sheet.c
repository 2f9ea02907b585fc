#include "web/sheet.h"

#include "web/bars.h"

static const char *const classes[] = {
    [COLUMN_NUMBER] = "",
    [COLUMN_TEXT] = " class=\"text\"",
    [COLUMN_NAME] = " class=\"text name\"",
};

void sheet__begin(struct sheet *sheet)
{
    g_string_append_printf(sheet->out, "<div class=\"sheet\"><table%s><thead><tr>",
                           sheet->keeps_order ? "" : " class=\"sortable\"");
    for (const struct column *column = sheet->columns; column->title; column++) {
        if (column->absent)
            continue;
        g_string_append_printf(sheet->out, "<th scope=\"col\"%s",
                               classes[MIN(column->kind, COLUMN_TEXT)]);
        if (column->meaning)
            markup__add(sheet->out, " title=\"%s\"", column->meaning);
        markup__add(sheet->out, ">%s</th>", column->title);
    }
    g_string_append(sheet->out, "</tr></thead><tbody>\n");
}

void sheet__end(struct sheet *sheet)
{
    g_string_append(sheet->out, "</tbody></table></div>\n");
}

/* Returns whether the cell is shown. `key` is what it is sorted by, or NULL for its text. */
static bool open_cell(struct sheet *sheet, const struct quantity *key)
{
    const struct column *column = &sheet->columns[sheet->next];

    if (!sheet->next)
        g_string_append(sheet->out, "<tr>");
    if (column->absent)
        return false;
    g_string_append_printf(sheet->out, "<td%s", classes[column->kind]);
    if (key && key->quality != QUALITY_UNKNOWN && !sheet->keeps_order)
        g_string_append_printf(sheet->out, " data-key=\"%.12g\"", key->value);
    g_string_append_c(sheet->out, '>');
    return true;
}

static void close_cell(struct sheet *sheet)
{
    if (!sheet->columns[sheet->next].absent)
        g_string_append(sheet->out, "</td>");
    if (!sheet->columns[++sheet->next].title) {
        g_string_append(sheet->out, "</tr>\n");
        sheet->next = 0;
    }
}

void sheet__text(struct sheet *sheet, const char *text)
{
    if (open_cell(sheet, NULL))
        markup__add(sheet->out, "%s", label__of("%s", text).text);
    close_cell(sheet);
}

void sheet__blank(struct sheet *sheet)
{
    sheet__text(sheet, "");
}

void sheet__quantity(struct sheet *sheet, struct quantity quantity)
{
    if (open_cell(sheet, &quantity))
        quantity__write(quantity, sheet->out);
    close_cell(sheet);
}

void sheet__name(struct sheet *sheet, const char *name, unsigned colour, unsigned depth,
                 const char *tip)
{
    if (open_cell(sheet, NULL)) {
        while (depth--)
            g_string_append(sheet->out, "<i class=\"indent\"></i>");
        bars__swatch(colour, sheet->out);
        if (tip)
            markup__add(sheet->out, "<span title=\"%s\">%s</span>", label__of("%s", tip).text,
                        label__of("%s", name).text);
        else
            markup__add(sheet->out, "%s", label__of("%s", name).text);
    }
    close_cell(sheet);
}

void sheet__bar(struct sheet *sheet, struct quantity quantity, double full, unsigned colour)
{
    if (open_cell(sheet, &quantity)) {
        quantity__write(quantity, sheet->out);
        bars__single(quantity, full, colour, sheet->out);
    }
    close_cell(sheet);
}
