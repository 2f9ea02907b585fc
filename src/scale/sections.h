/* The sections of the text and the page. Each writes nothing if it has no data. */
#pragma once

#include "scale/analysis.h"
#include "scale/writer.h"

void section__threads(struct writer *writer, const struct analysis *analysis);
void section__parts(struct writer *writer, const struct study *study);
void section__sizes(struct writer *writer, const struct analysis *analysis);
void section__stability(struct writer *writer, const struct analysis *analysis);
void section__levels(struct writer *writer, const struct study *study);
void section__loops(struct writer *writer, const struct study *study);
void section__hot(struct writer *writer, const struct study *study);
void section__resources(struct writer *writer, const struct analysis *analysis);

/* As "4 threads at size 1024". With no threads, as "at size 1024", or "as it is given". */
struct label section__setting(unsigned threads, uint64_t size);

/* A measured figure, as "1.25 ms" or "?". */
struct label section__figure(double value, enum unit unit);

/* The page's charts. */
void plot__threads(const struct analysis *analysis, GString *out);
void plot__parts(const struct study *study, GString *out);
void plot__sizes(const struct analysis *analysis, GString *out);
void plot__stability(const struct analysis *analysis, GString *out);
