/* The terminal on standard input and output, through ncurses. Any call may block. */
#pragma once

#include "top/browser.h"

/* Takes over the terminal. NULL if it cannot move its cursor. SIGINT, SIGTERM, SIGTSTP and SIGWINCH
 * must be blocked, and stay the caller's business. */
struct screen *screen__open(void);
void screen__close(struct screen *screen);

/* Gives the terminal back, until the next screen__draw. */
void screen__release(struct screen *screen);
bool screen__is_held(const struct screen *screen);

/* `message`, if not NULL, is safe for a terminal. */
void screen__draw(struct screen *screen, const struct history *history, struct browser *browser,
                  const char *message);

/* Acts on the keys that have been typed. False if the user wants to quit. */
bool screen__read_keys(struct screen *screen, struct browser *browser);
