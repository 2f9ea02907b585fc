/* The latency histogram, as the BPF programs fill it and profiles keep it. */
#pragma once

/* Bucket 0 holds calls shorter than 2^HISTOGRAM_SHIFT ns, bucket i those from
 * 2^(HISTOGRAM_SHIFT + i - 1) ns up to twice that, and the last one all longer calls. */
#define HISTOGRAM_BUCKETS 32
#define HISTOGRAM_SHIFT 7
