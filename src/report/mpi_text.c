#include "report/mpi.h"

void mpi_text__write(const struct summary *summary G_GNUC_UNUSED, struct page *page G_GNUC_UNUSED,
                     bool all G_GNUC_UNUSED)
{
}
