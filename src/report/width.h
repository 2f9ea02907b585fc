/* How many of a terminal's columns valid UTF-8 takes. */
#pragma once

int width__of(const char *text);

/* The end of the longest start of `text` that fits. */
const char *width__fit(const char *text, int width);
