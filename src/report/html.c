#include "report/html.h"

void html__write(const struct summary *summary, const struct report_options *options, FILE *out)
{
    (void)options;
    fprintf(out, "<!DOCTYPE html>\n<title>peak-bpf</title>\n<p>%u routines were called.</p>\n",
            summary->routines->len);
}
