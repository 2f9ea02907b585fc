#include "web/heatmap.h"

#include "web/chart.h"

#include <math.h>

#define LEVELS 8
#define NO_LEVEL (-1)
#define LEVEL_UNKNOWN LEVELS
#define MOST_WITH_TIPS 32 /* cells along a side */
#define LOG_FROM 20       /* the ratio of the extremes from which the scale is logarithmic */

struct heatmap {
    guint size, block, side;
    enum unit unit;
    struct quantity *cells;
    enum quality *doubts;        /* by row of cells */
    struct quantity least, most; /* of the cells that are not 0 */
};

struct heatmap *heatmap__new(guint size, enum unit unit)
{
    struct heatmap *map = g_new0(struct heatmap, 1);

    map->size = size;
    map->unit = unit;
    /* Blocks of a power of two keep the patterns of grids and trees. */
    for (map->block = 1; (size - 1) / map->block >= HEATMAP_CELLS;)
        map->block *= 2;
    map->side = (size - 1) / map->block + 1;
    map->cells = g_new0(struct quantity, (gsize)map->side * map->side);
    map->doubts = g_new0(enum quality, map->side);
    return map;
}

static struct quantity *cell_at(const struct heatmap *map, guint row, guint column)
{
    return &map->cells[row * map->side + column];
}

void heatmap__add(struct heatmap *map, guint row, guint column, struct quantity value)
{
    if (row < map->size && column < map->size)
        quantity__add(cell_at(map, row / map->block, column / map->block), value);
}

void heatmap__doubt(struct heatmap *map, guint first, guint end)
{
    end = MIN(end, map->size);
    for (guint row = first / map->block; first < end && row <= (end - 1) / map->block; row++)
        map->doubts[row] = QUALITY_UNKNOWN;
}

static void settle(struct heatmap *map)
{
    for (guint i = 0; i < map->side * map->side; i++) {
        struct quantity *cell = &map->cells[i];

        quantity__add(cell, quantity__of(0, map->unit, map->doubts[i / map->side]));
        if (cell->value > map->most.value)
            map->most = *cell;
        if (cell->value > 0 && (!map->least.value || cell->value < map->least.value))
            map->least = *cell;
    }
}

static bool is_log(const struct heatmap *map)
{
    return map->most.value > LOG_FROM * map->least.value;
}

static int level_of(const struct heatmap *map, const struct quantity *cell)
{
    if (cell->quality == QUALITY_UNKNOWN)
        return LEVEL_UNKNOWN;
    if (!(cell->value > 0))
        return NO_LEVEL;

    double least = map->least.value, most = map->most.value;
    double part = is_log(map) ? log(cell->value / least) / log(most / least) : cell->value / most;
    return part < 1 ? (int)(part * LEVELS) : LEVELS - 1;
}

/* One path for all cells of a level, with a stroke for each run of them in a row. */
static void draw_level(const struct heatmap *map, int level, GString *out)
{
    g_string_append_printf(out, "<path class=\"h%d\" d=\"", level);
    for (guint row = 0; row < map->side; row++) {
        for (guint column = 0; column < map->side; column++) {
            guint from = column;

            while (column < map->side && level_of(map, cell_at(map, row, column)) == level)
                column++;
            if (column > from)
                g_string_append_printf(out, "M%u %u.5h%u", from, row, column - from);
        }
    }
    g_string_append(out, "\"/>");
}

static struct box box_of(const struct heatmap *map, guint row, guint column, guint columns)
{
    double step = 100.0 / map->side;

    return (struct box){column * step, row * step, columns * step, step};
}

/* Where cells are too small to carry a pattern each, a row has that of its least sure cell. */
static void draw_row_pattern(const struct heatmap *map, guint row, GString *out)
{
    enum quality worst = QUALITY_EXACT;

    for (guint column = 0; column < map->side; column++)
        worst = MAX(worst, cell_at(map, row, column)->quality);
    bars__pattern(box_of(map, row, 0, map->side), worst, out);
}

static void draw_tips(const struct heatmap *map, guint row, GString *out)
{
    for (guint column = 0; column < map->side; column++) {
        const struct quantity *cell = cell_at(map, row, column);

        if (level_of(map, cell) != NO_LEVEL)
            bars__box(box_of(map, row, column, 1), COLOUR_REST, cell->quality,
                      label__of("%u → %u: %s", row, column, quantity__text(*cell).text).text, out);
    }
}

static void draw_labels(const struct heatmap *map, GString *out)
{
    struct axis axis = {.unit = UNIT_INDEX, .tight = true, .high = map->size};

    axis__settle(&axis, map->size <= 8 ? 8 : 6);
    for (unsigned i = 0; i < axis.tick_count && axis.ticks[i] < map->size; i++) {
        double percent = 100 * (axis.ticks[i] + 0.5) / ((double)map->side * map->block);

        chart__label_x(percent, unit__text(UNIT_INDEX, axis.ticks[i]).text, out);
        chart__label_y(percent, unit__text(UNIT_INDEX, axis.ticks[i]).text, out);
    }
}

static void write_scale(const struct heatmap *map, GString *out)
{
    bool has_unknown = false;

    for (guint i = 0; i < map->side * map->side; i++)
        has_unknown |= map->cells[i].quality == QUALITY_UNKNOWN;
    g_string_append(out, "<ul class=\"legend\">");
    if (map->most.value > 0) {
        markup__add(out, "<li>%s <span class=\"scale\">",
                    is_log(map) ? quantity__text(map->least).text : "0");
        for (int level = 0; level < LEVELS; level++)
            g_string_append_printf(out, "<i class=\"h%d\"></i>", level);
        markup__add(out, "</span> %s%s</li>", quantity__text(map->most).text,
                    is_log(map) ? ", log scale" : "");
    }
    if (has_unknown)
        g_string_append_printf(out, "<li><i class=\"swatch h%d\"></i>not known</li>",
                               LEVEL_UNKNOWN);
    g_string_append(out, "</ul>");
}

void heatmap__finish(struct heatmap *map, const char *title, const char *rows, const char *columns,
                     GString *out)
{
    struct label detail = label__of("a cell sums %u × %u", map->block, map->block);

    settle(map);
    chart__open("heatmap", title, map->block > 1 ? detail.text : NULL, out);
    g_string_append_printf(out, "<svg viewBox=\"0 0 %u %u\" preserveAspectRatio=\"none\">",
                           map->side, map->side);
    for (int level = 0; level <= LEVEL_UNKNOWN; level++)
        draw_level(map, level, out);
    g_string_append(out, "</svg>");
    for (guint row = 0; row < map->side; row++)
        (map->side <= MOST_WITH_TIPS ? draw_tips : draw_row_pattern)(map, row, out);
    draw_labels(map, out);
    chart__name_axes(columns, rows, out);
    g_string_append(out, "</svg></div>");
    write_scale(map, out);
    g_string_append(out, "</figure>\n");
    g_free(map->cells);
    g_free(map->doubts);
    g_free(map);
}
