/* Any bytes as an ELF file: headers, symbols, unwind tables and code. */
#include "sites/exercise.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    exercise_bytes(data, size);
    return 0;
}
