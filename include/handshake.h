/* The handshake between the hook in a command's processes and the loader.
 *
 * After each change to its libraries, and before their code runs, a process connects to the gate's
 * socket and waits for the loader to hang up. It does not wait for a loader whose pulse has
 * stopped. */
#pragma once

#include <stdint.h>

/* "SEGMENT:TOKEN", in decimal; several of those, with commas between, under nested profilers. */
#define GATE_VARIABLE "PEAK_BPF_GATE"

/* An abstract socket's name: this, and then the token's eight bytes. */
#define GATE_SOCKET_PREFIX "\0peak-bpf"

#define GATE_PULSE_NS 200000000ULL
#define GATE_DEAD_NS 450000000ULL

/* A System V shared memory segment, which unlike a file leaves nothing behind. */
struct gate_pulse {
    uint64_t token;
    uint64_t beat_ns;
    uint64_t longest_wait_ns;
};

struct gate_address {
    uint16_t family;
    char prefix[sizeof(GATE_SOCKET_PREFIX)];
    uint64_t token;
} __attribute__((packed));
