/* All the BPF programs, as one object, since they share their maps. */
#include "calls.h"
#include "lifecycle.h"
#include "sampler.h"

/* The kernel lends the helpers that read memory only to programs under the GPL. */
char LICENSE[] SEC("license") = "GPL";
