#include "top/browser.h"

#include "top/layout.h"

struct level {
    enum view view;
    /* The selected row, which is the open one on every level but the last. With no key the
     * selection stays on the first row, whichever that is. */
    char *key, *title;
    unsigned index, first_shown;
};

struct browser {
    const struct history *history;
    struct query query;
    struct level levels[VIEWS]; /* no view is on the path twice */
    unsigned depth, height;
    GPtrArray *rows;
};

static struct level *current(struct browser *browser)
{
    return &browser->levels[browser->depth];
}

static void clear_level(struct level *level)
{
    g_free(level->key);
    g_free(level->title);
    *level = (struct level){.view = level->view};
}

void browser__refresh(struct browser *browser)
{
    struct level *level = current(browser);

    browser->query.view = level->view;
    for (enum view view = 0; view < VIEWS; view++)
        browser->query.only[view] = NULL;
    for (unsigned i = 0; i < browser->depth; i++)
        browser->query.only[browser->levels[i].view] = browser->levels[i].key;
    g_clear_pointer(&browser->rows, g_ptr_array_unref);
    browser->rows = rows__find(browser->history, &browser->query);
    for (guint i = 0; level->key && i < browser->rows->len; i++)
        if (g_str_equal(((struct view_row *)browser->rows->pdata[i])->key, level->key))
            level->index = i;
    level->index = MIN(level->index, MAX(browser->rows->len, 1) - 1);
}

struct browser *browser__new(const struct history *history, enum view view, enum sort sort)
{
    struct browser *browser = g_new0(struct browser, 1);

    browser->history = history;
    browser->query.sort = sort;
    browser->levels[0].view = view;
    browser__refresh(browser);
    return browser;
}

void browser__free(struct browser *browser)
{
    for (size_t i = 0; i < G_N_ELEMENTS(browser->levels); i++)
        clear_level(&browser->levels[i]);
    g_ptr_array_unref(browser->rows);
    g_free(browser);
}

static void select_row(struct browser *browser, int64_t index)
{
    struct level *level = current(browser);

    if (!browser->rows->len)
        return;
    level->index = CLAMP(index, 0, browser->rows->len - 1);

    const struct view_row *row = browser->rows->pdata[level->index];
    g_free(level->key);
    g_free(level->title);
    level->key = g_strdup(row->key);
    level->title = layout__title(row, level->view);
}

static void open_row(struct browser *browser, enum view view)
{
    if (!browser->rows->len || view == current(browser)->view || browser->query.only[view])
        return;
    select_row(browser, current(browser)->index);
    browser->depth++;
    current(browser)->view = view;
}

static void go_back(struct browser *browser)
{
    if (browser->depth)
        clear_level(&browser->levels[browser->depth--]);
}

static void start_over(struct browser *browser, enum view view)
{
    while (browser->depth)
        go_back(browser);
    clear_level(current(browser));
    current(browser)->view = view;
}

static void reorder(struct browser *browser, unsigned steps, bool reversed)
{
    browser->query.sort = (browser->query.sort + steps) % SORTS;
    browser->query.reversed = reversed;
    clear_level(current(browser));
}

void browser__act(struct browser *browser, enum action action)
{
    int64_t page = MAX(browser->height, 1), all = browser->rows->len;
    const int64_t moves[] = {
        [ACTION_UP] = -1,          [ACTION_DOWN] = 1,     [ACTION_PAGE_UP] = -page,
        [ACTION_PAGE_DOWN] = page, [ACTION_FIRST] = -all, [ACTION_LAST] = all,
    };

    switch (action) {
    case ACTION_OPEN:
        open_row(browser, current(browser)->view == VIEW_PROCESS ? VIEW_ROUTINE : VIEW_PROCESS);
        break;
    case ACTION_OPEN_ROUTINES:
        open_row(browser, VIEW_ROUTINE);
        break;
    case ACTION_BACK:
        go_back(browser);
        break;
    case ACTION_JOBS:
    case ACTION_PROCESSES:
    case ACTION_ROUTINES:
        start_over(browser, VIEW_JOB + (action - ACTION_JOBS));
        break;
    case ACTION_NEXT_SORT:
    case ACTION_PREVIOUS_SORT:
        reorder(browser, action == ACTION_NEXT_SORT ? 1 : SORTS - 1, false);
        break;
    case ACTION_REVERSE:
        reorder(browser, 0, !browser->query.reversed);
        break;
    default:
        select_row(browser, current(browser)->index + moves[action]);
        return;
    }
    browser__refresh(browser);
}

const struct query *browser__query(const struct browser *browser)
{
    return &browser->query;
}

static void describe_path(GString *text, const struct browser *browser)
{
    static const char *const plurals[VIEWS] = {"Jobs", "Processes", "Routines"};

    g_string_append(text, plurals[browser->query.view]);
    for (unsigned i = browser->depth; i-- > 0;)
        g_string_append_printf(text, " %s %s",
                               browser->levels[i].view == VIEW_ROUTINE ? "with" : "of",
                               browser->levels[i].title);
    g_string_append_printf(text, ", by %s%s", sort_names[browser->query.sort],
                           browser->query.reversed ? ", reversed" : "");
}

char *browser__text(struct browser *browser, int width, unsigned height, int *selected)
{
    struct level *level = current(browser);
    unsigned all = browser->rows->len, count = MIN(MAX(height, 1), all);
    unsigned first = MIN(MIN(level->first_shown, level->index), all - count);
    GString *text = g_string_new(NULL);

    if (count && level->index >= first + count)
        first = level->index + 1 - count;
    level->first_shown = first;
    browser->height = height;
    *selected = count ? (int)(level->index - first) : -1;

    g_autofree char *table = layout__table(
        browser->history, &browser->query,
        count ? (struct view_row *const *)browser->rows->pdata + first : NULL, count, width);
    describe_path(text, browser);
    if (count < all)
        g_string_append_printf(text, " (%u-%u of %u)", first + 1, first + count, all);
    g_string_append_printf(text, "\n%s", table);
    return g_string_free(text, FALSE);
}
