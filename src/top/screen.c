#include "top/screen.h"

#include "top/layout.h"

#include <curses.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <wchar.h>

#define ESCAPE 27
#define DELETE 127
#define CONTROL_L 12
#define ESCAPE_DELAY_MS 50
#define FOOT "q quit  h help  Enter open  Esc back  s sort  " LAYOUT_LEGEND

struct screen {
    SCREEN *terminal;
    bool held, helping;
};

static const char help[] =
    "Keys\n"
    "  j  p  r         all jobs, processes or routines\n"
    "  Up  Down        select a row; also Page Up, Page Down, Home and End\n"
    "  Enter  Right    open it: a job's or routine's processes, a process's routines\n"
    "  a               all routines of the selected job\n"
    "  Esc  Left       go back\n"
    "  s  S  i         sort by the next or previous column; invert the order\n"
    "  Ctrl-Z  q       detach the probes until fg; quit\n"
    "\n"
    "In the last interval\n"
    "  Cores           threads inside the libraries, on average\n"
    "  GFLOP/s         nominal work of the calls that began, where it is known\n"
    "  Calls/s         calls that began\n"
    "Since the start\n"
    "  Time  Self      summed over threads, without profiled callees\n"
    "  Total           with them\n"
    "\n"
    "A routine that costs too much is shed: its calls go uncounted, and its time\n"
    "is sampled. Marks: " LAYOUT_LEGEND ", - none.\n"
    "\n"
    "Any key goes back.";

static const struct {
    int key;
    enum action action;
} bindings[] = {
    {KEY_UP, ACTION_UP},           {KEY_DOWN, ACTION_DOWN},  {KEY_PPAGE, ACTION_PAGE_UP},
    {KEY_NPAGE, ACTION_PAGE_DOWN}, {KEY_HOME, ACTION_FIRST}, {KEY_END, ACTION_LAST},
    {'\n', ACTION_OPEN},           {KEY_ENTER, ACTION_OPEN}, {KEY_RIGHT, ACTION_OPEN},
    {'a', ACTION_OPEN_ROUTINES},   {ESCAPE, ACTION_BACK},    {KEY_LEFT, ACTION_BACK},
    {KEY_BACKSPACE, ACTION_BACK},  {DELETE, ACTION_BACK},    {'j', ACTION_JOBS},
    {'p', ACTION_PROCESSES},       {'r', ACTION_ROUTINES},   {'s', ACTION_NEXT_SORT},
    {'S', ACTION_PREVIOUS_SORT},   {'i', ACTION_REVERSE},
};

static void do_nothing(G_GNUC_UNUSED int number)
{
}

/* Unless ncurses finds a handler for SIGTSTP, it ignores that signal during each refresh, which
 * discards a pending one. */
static SCREEN *start_curses(void)
{
    struct sigaction placeholder = {.sa_handler = do_nothing}, before;

    sigaction(SIGTSTP, &placeholder, &before);

    SCREEN *terminal = newterm(NULL, stdout, stdin);
    sigaction(SIGTSTP, &before, NULL);
    return terminal;
}

struct screen *screen__open(void)
{
    SCREEN *terminal = start_curses();

    if (!terminal)
        return NULL;

    struct screen *screen = g_new(struct screen, 1);
    *screen = (struct screen){terminal, true, false};
    if (!tigetstr("cup")) {
        screen__close(screen);
        return NULL;
    }
    cbreak();
    noecho();
    keypad(stdscr, TRUE);
    nodelay(stdscr, TRUE);
    set_escdelay(ESCAPE_DELAY_MS);
    curs_set(0);
    return screen;
}

void screen__release(struct screen *screen)
{
    if (screen->held)
        endwin();
    screen->held = false;
}

bool screen__is_held(const struct screen *screen)
{
    return screen && screen->held;
}

void screen__close(struct screen *screen)
{
    screen__release(screen);
    delscreen(screen->terminal);
    g_free(screen);
}

/* Cuts the text at the edge. What the locale cannot show becomes question marks of its width. */
static void put_line(int y, const char *text, attr_t attribute)
{
    if (move(y, 0) == ERR)
        return;
    attrset(attribute);
    hline(' ' | attribute, COLS);
    for (int x = 0; *text; text = g_utf8_next_char(text)) {
        wchar_t character = (wchar_t)g_utf8_get_char(text);
        int known = wcwidth(character), width = known < 0 ? 1 + g_unichar_iswide(character) : known;

        x += width;
        if (x > COLS)
            break;
        if (known < 0)
            addnstr("??", width);
        else
            addnwstr(&character, 1);
    }
}

static void put_lines(int y, const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);

    for (int i = 0; lines[i]; i++)
        put_line(y + i, lines[i], A_NORMAL);
}

static void put_view(const struct history *history, struct browser *browser, const char *message)
{
    enum {
        CAPTIONS = 2,
        FEWEST_LINES_WITH_HEAD = 10,
    };
    int top = LINES < FEWEST_LINES_WITH_HEAD ? 0 : LAYOUT_HEAD_LINES + 1;
    int bottom = LINES - (top ? 1 + (message != NULL) : 0), selected;
    g_autofree char *text =
        browser__text(browser, COLS, MAX(bottom - top - CAPTIONS, 1), &selected);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);

    if (top) {
        g_autofree char *head = layout__head(history);

        put_lines(0, head);
        put_line(bottom, message ?: "", A_BOLD);
        put_line(LINES - 1, FOOT, A_DIM);
    }
    for (int i = 0; lines[i] && *lines[i]; i++) {
        attr_t of_row = i - CAPTIONS == selected ? A_REVERSE : A_NORMAL;

        put_line(top + i, lines[i], i < CAPTIONS ? A_BOLD : of_row);
    }
}

static void fit_to_window(void)
{
    struct winsize size;

    if (!ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) && size.ws_row && size.ws_col &&
        is_term_resized(size.ws_row, size.ws_col)) {
        resize_term(size.ws_row, size.ws_col);
        clearok(curscr, TRUE);
    }
}

void screen__draw(struct screen *screen, const struct history *history, struct browser *browser,
                  const char *message)
{
    fit_to_window();
    attrset(A_NORMAL);
    erase();
    if (screen->helping)
        put_lines(0, help);
    else
        put_view(history, browser, message);
    screen->held = true;
    refresh();
}

bool screen__read_keys(struct screen *screen, struct browser *browser)
{
    for (int key; (key = getch()) != ERR;) {
        bool was_helping = screen->helping;

        if (key == KEY_RESIZE)
            continue;
        if (key == 'q' && !was_helping)
            return false;
        if (key == CONTROL_L)
            clearok(curscr, TRUE);
        screen->helping = !was_helping && (key == 'h' || key == '?' || key == KEY_F(1));
        for (size_t i = 0; !was_helping && i < G_N_ELEMENTS(bindings); i++)
            if (bindings[i].key == key)
                browser__act(browser, bindings[i].action);
    }
    return true;
}
