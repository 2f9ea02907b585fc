/* The one-way road by which pages get from the monitor to its server: a SOCK_SEQPACKET socket. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Never waits. The page is dropped if the server is far behind. */
void channel__send(int channel, GBytes *page);

/* Replaces *page, which the caller owns, if a newer one has come. False once the monitor has gone.
 */
bool channel__receive(int channel, GBytes **page);
