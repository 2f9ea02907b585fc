/* Stands in for GnuTLS in the archive's program. libmicrohttpd starts it up in any case, and calls
 * the rest only for HTTPS, which the monitor never asks for. */
#include <stdlib.h>

int gnutls_global_init(void);
void gnutls_global_deinit(void);
void no_tls(void);

int gnutls_global_init(void)
{
    return 0;
}

void gnutls_global_deinit(void)
{
}

/* tools/package/link-portable gives it the name of every other function. */
void no_tls(void)
{
    abort();
}
