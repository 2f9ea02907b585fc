/* The sections of the HTML report, and what they share. */
#pragma once

#include "report/quantities.h"
#include "web/chart.h"
#include "web/document.h"
#include "web/sheet.h"

struct html {
    const struct summary *summary;
    const struct mpi_summary *mpi; /* NULL if MPI was not profiled */
    const GPtrArray *caveats;      /* struct caveat */
    struct document *document;
    GString *out;        /* the document's body */
    GHashTable *places;  /* a library's path -> 1 + its place in summary->libraries */
    GHashTable *clashes; /* the file names that several libraries have */
};

/* Each writes its sections, or nothing if the profile has nothing for them. */
void html_overview__write(const struct html *html, const char *subject);
void html_routines__write(const struct html *html);
void html_timeline__write(const struct html *html);
void html_latency__write(const struct html *html);
void html_sizes__write(const struct html *html);
void html_calls__write(const struct html *html);
void html_balance__write(const struct html *html);
void html_mpi__write(const struct html *html);
void html_gaps__write(const struct html *html);

/* Parts of MPI's section. */
void html_traffic__write_sizes(const struct html *html);
void html_traffic__write_pairs(const struct html *html);

/* A library has one colour and one short name throughout the page. `path` is the profile's own. */
unsigned html__colour(const struct html *html, const char *path);
struct label html__library(const struct html *html, const char *path);
unsigned html__routine_colour(const struct html *html, const struct routine *routine);
unsigned html__mpi_colour(const struct html *html);

/* A cell with the routine's name, in its library's colour. */
void html__routine_cell(const struct html *html, struct sheet *sheet, const struct routine *routine,
                        unsigned depth);

/* Says so if a list was cut short. `what` is a plural. */
void html__note_rest(const struct html *html, guint shown, guint all, const char *what);
