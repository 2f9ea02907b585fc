/* The packed form is the number of entries and then their 64-bit words, each as a LEB128 number.
 * A zero word is followed by the number of further ones. */
#include "profile/pack.h"

#include "profile/process.h"

#define LONGEST_NUMBER 10

static uint8_t *put_number(uint8_t *to, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        *to++ = (uint8_t)(number | 0x80);
    *to++ = (uint8_t)number;
    return to;
}

static uint64_t take_number(const uint8_t **from)
{
    uint64_t number = 0;

    for (int shift = 0;; shift += 7) {
        uint8_t byte = *(*from)++;

        number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return number;
    }
}

static uint64_t word_at(const void *entries, size_t index)
{
    uint64_t word;

    memcpy(&word, (const char *)entries + index * sizeof(word), sizeof(word));
    return word;
}

uint8_t *packed__new(const void *entries, size_t size, uint32_t count)
{
    size_t words = size / sizeof(uint64_t) * count;

    if (!count)
        return NULL;

    g_autofree uint8_t *buffer = g_malloc((words + 1) * LONGEST_NUMBER);
    uint8_t *end = put_number(buffer, count);
    for (size_t i = 0; i < words;) {
        uint64_t word = word_at(entries, i++);
        size_t next = i;

        end = put_number(end, word);
        if (word)
            continue;
        while (i < words && !word_at(entries, i))
            i++;
        end = put_number(end, i - next);
    }
    return g_memdup2(buffer, end - buffer);
}

GArray *packed__open(const uint8_t *packed, size_t size)
{
    guint count = packed ? take_number(&packed) : 0;
    GArray *entries = g_array_set_size(g_array_sized_new(FALSE, TRUE, size, count), count);

    for (size_t i = 0; i < size / sizeof(uint64_t) * count; i++) {
        uint64_t word = take_number(&packed);

        if (word)
            memcpy(entries->data + i * sizeof(word), &word, sizeof(word));
        else
            i += take_number(&packed);
    }
    return entries;
}

GArray *thread__tallies(const struct thread *thread)
{
    return thread->tallies ? g_array_ref(thread->tallies)
                           : packed__open(thread->packed, sizeof(struct tally));
}

void process__pack(struct process *process)
{
    for (guint i = 0; i < process->threads->len; i++) {
        struct thread *thread = process->threads->pdata[i];

        if (!thread->tallies)
            continue;
        thread->was_used = thread__is_used(thread);
        thread->packed =
            packed__new(thread->tallies->data, sizeof(struct tally), thread->tallies->len);
        g_clear_pointer(&thread->tallies, g_array_unref);
    }
    process__pack_details(process);
}
