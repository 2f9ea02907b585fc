#include "report/ipm_xml.h"

bool ipm_xml__check(const struct summary *summary G_GNUC_UNUSED, GError **error)
{
    return error__fail(error, "--format ipm-xml: the profile has no MPI calls; profile with -g MPI");
}

void ipm_xml__write(const struct summary *summary G_GNUC_UNUSED,
                    const struct report_options *options G_GNUC_UNUSED, FILE *out G_GNUC_UNUSED)
{
}
