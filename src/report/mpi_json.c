#include "report/mpi.h"

json_t *mpi_json__build(const struct summary *summary G_GNUC_UNUSED)
{
    return json_null();
}
