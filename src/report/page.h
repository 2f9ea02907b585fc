/* Lays out text for a terminal: numbers with their marks, and wrapped sentences. */
#pragma once

#include "profile/work.h"

#include <stdio.h>

struct page {
    FILE *out;
    int width;
    unsigned marks; /* 1 << enum quality, for each that has been shown */
};

/* Text on a very narrow terminal is laid out for a wider one. */
struct page page__on(FILE *out, int width);

/* A short piece of text, passed by value. */
struct cell {
    char text[48];
};

struct cell cell__time(uint64_t ns);
struct cell cell__count(uint64_t count);
struct cell page__marked(struct page *page, enum quality quality, const char *text);
struct cell page__figure(struct page *page, struct figure figure);
struct cell page__share(struct page *page, struct figure figure, uint64_t whole_ns);
struct cell page__calls(struct page *page, uint64_t calls, bool complete);

/* With three digits, and a letter such as G from a thousand up. */
struct cell page__flops(struct page *page, struct measure flops);
/* With three digits. */
struct cell page__measure(struct page *page, struct measure measure);
/* Empty if no flops are known, or there were none. */
struct cell page__rate(struct page *page, struct work work);

/* Says what the marks that were shown mean, and then `more`. */
void page__legend(const struct page *page, const char *more);

/* Writes `lead` and then the sentence, wrapped and indented to line up after `lead`. */
void page__say(const struct page *page, const char *lead, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
