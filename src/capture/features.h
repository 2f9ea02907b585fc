/* What the running kernel and our privileges allow. Distributions backport, so each feature is
 * found by trying it, never from a version number. */
#pragma once

#include "base/error.h"

enum backend {
    BACKEND_AUTO,
    BACKEND_SESSION, /* multi-uprobe links whose program chooses, call by call, to see the return */
    BACKEND_MULTI,   /* multi-uprobe links, entries only */
    BACKEND_TRACEFS, /* tracefs events with many probes each, entries only */
};

/* The kernel's numbers for these, which Debian 12's headers do not have yet. */
enum {
    ATTACH_UPROBE_MULTI = 48,
    ATTACH_UPROBE_SESSION = 57,
};

/* Indexed by enum backend, and ended by NULL. */
extern const char *const backend_names[];

bool features__has_backend(enum backend backend);

/* BACKEND_AUTO if there is none. */
enum backend features__best_backend(void);

/* Each fails with the cause and the remedy. */
bool features__check_privileges(GError **error);
bool features__check_btf(GError **error);
bool features__check_lockdown(GError **error);
bool features__check_bpf(GError **error);
bool features__check_proc(GError **error);

bool features__has_capability(int capability);

/* Whether tracing programs may use hash maps that take memory only as they fill. */
bool features__has_growing_maps(void);

/* Whether a uprobe's program may wait for a page, as it may from Linux 6.0. */
bool features__has_sleeping_programs(void);
