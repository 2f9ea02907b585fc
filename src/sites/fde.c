#include "sites/fde.h"

#include "base/order.h"

#include <dwarf.h>
#include <string.h>

enum {
    LARGEST_RECORD = 256 << 10,
    LARGEST_COMMON_RECORD = 1024,
    MOST_INDEXED = 256 << 10,
    SEARCH_BLOCK = 512,
};

/* As in .eh_frame_hdr: both are relative to the index's base. */
struct index_entry {
    int32_t start, record;
};

/* Returns the bytes that back `content`, which is what follows the record's length. */
static uint8_t *read_record(const struct image *image, uint64_t address, size_t limit,
                            struct cursor *content)
{
    uint32_t length;

    *content = (struct cursor){.failed = true};
    if (!image__read_address(image, address, &length, sizeof length) || length == 0 ||
        length > limit)
        return NULL;

    uint8_t *bytes = g_malloc(length);

    if (image__read_address(image, address + sizeof length, bytes, length))
        *content = (struct cursor){bytes, length, address + sizeof length, false};
    return bytes;
}

static bool read_augmentation(struct fde *fde, const char *letters, struct cursor data)
{
    for (; *letters; letters++) {
        if (*letters == 'R')
            fde->encoding = cursor__fixed(&data, 1);
        else if (*letters == 'P')
            cursor__pointer(&data, cursor__fixed(&data, 1));
        else if (*letters == 'L')
            fde->has_handlers = cursor__fixed(&data, 1) != DW_EH_PE_omit;
        else if (*letters == 'S')
            fde->is_signal_frame = true;
        else
            return false;
    }
    return !data.failed;
}

static bool read_common(const struct image *image, uint64_t address, struct fde *fde,
                        bool *augmented)
{
    struct cursor content;

    fde->common_bytes = read_record(image, address, LARGEST_COMMON_RECORD, &content);

    uint64_t id = cursor__fixed(&content, 4);
    uint64_t version = cursor__fixed(&content, 1);
    const char *letters = (const char *)content.bytes;

    if (content.failed || id != 0 || (version != 1 && version != 3))
        return false;
    cursor__take(&content, strnlen(letters, content.size) + 1);
    fde->code_factor = cursor__unsigned(&content);
    fde->data_factor = cursor__signed(&content);
    fde->return_column = version == 1 ? cursor__fixed(&content, 1) : cursor__unsigned(&content);
    if (content.failed)
        return false;

    *augmented = letters[0] != '\0';
    if (*augmented &&
        (letters[0] != 'z' ||
         !read_augmentation(fde, letters + 1, cursor__take(&content, cursor__unsigned(&content)))))
        return false;
    fde->initial = content;
    return true;
}

bool fde__read(const struct image *image, uint64_t record, struct fde *fde)
{
    struct cursor content;
    bool augmented;

    *fde = (struct fde){0};
    fde->bytes = read_record(image, record, LARGEST_RECORD, &content);
    if (content.failed)
        return false;
    fde->next_record = content.address + content.size;

    uint64_t distance = cursor__fixed(&content, 4);

    if (distance == 0 || !read_common(image, record + 4 - distance, fde, &augmented))
        return false;
    fde->start = cursor__pointer(&content, fde->encoding);
    fde->end = fde->start + cursor__pointer(&content, fde->encoding & 0x0f);
    if (augmented)
        cursor__take(&content, cursor__unsigned(&content));
    fde->program = content;
    return !content.failed && fde->start < fde->end;
}

void fde__clear(struct fde *fde)
{
    g_clear_pointer(&fde->common_bytes, g_free);
    g_clear_pointer(&fde->bytes, g_free);
}

static bool use_header(const struct image *image, struct fde_index *index)
{
    const Elf64_Phdr *segment = image__segment(image, PT_GNU_EH_FRAME);
    struct {
        uint8_t version, pointer_encoding, count_encoding, table_encoding;
        uint32_t pointer, count;
    } header;

    if (!segment || !image__read_address(image, segment->p_vaddr, &header, sizeof header) ||
        header.version != 1 || (header.pointer_encoding & 0x07) != DW_EH_PE_udata4 ||
        header.count_encoding != DW_EH_PE_udata4 ||
        header.table_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
        return false;
    index->base = segment->p_vaddr;
    index->table = segment->p_vaddr + sizeof header;
    index->count = header.count;
    return true;
}

static int compare_entries(const void *left, const void *right)
{
    const struct index_entry *a = left, *b = right;

    return ORDER(a->start, b->start);
}

static void build_index(const struct image *image, struct fde_index *index)
{
    uint64_t record = image->eh_frame;

    index->base = image->eh_frame;
    index->built = g_array_new(FALSE, FALSE, sizeof(struct index_entry));
    for (int i = 0; i < MOST_INDEXED && record - image->eh_frame < image->eh_frame_size; i++) {
        g_auto(fde_t) fde = {0};

        if (fde__read(image, record, &fde)) {
            struct index_entry entry = {(int32_t)(fde.start - index->base),
                                        (int32_t)(record - index->base)};

            g_array_append_val(index->built, entry);
        }
        if (!fde.next_record)
            break;
        record = fde.next_record;
    }
    g_array_sort(index->built, compare_entries);
    index->count = index->built->len;
}

void fde_index__clear(struct fde_index *index)
{
    g_clear_pointer(&index->built, g_array_unref);
}

static bool read_entries(const struct image *image, const struct fde_index *index, uint64_t first,
                         size_t count, struct index_entry *entries)
{
    if (!index->built)
        return image__read_address(image, index->table + first * sizeof *entries, entries,
                                   count * sizeof *entries);
    memcpy(entries, &g_array_index(index->built, struct index_entry, first),
           count * sizeof *entries);
    return true;
}

/* Returns the record of the last entry that starts at or before `address`, or 0, and where the
 * entry after it starts. */
static uint64_t search(const struct image *image, const struct fde_index *index, uint64_t address,
                       uint64_t *next_start)
{
    struct index_entry entries[SEARCH_BLOCK];
    uint64_t low = 0, high = index->count, record = 0;

    *next_start = UINT64_MAX;
    while (high - low > SEARCH_BLOCK) {
        uint64_t middle = low + (high - low) / 2;

        if (!read_entries(image, index, middle, 1, entries))
            return 0;
        if (index->base + entries[0].start <= address) {
            low = middle;
        } else {
            high = middle;
            *next_start = index->base + entries[0].start;
        }
    }
    if (low == high || !read_entries(image, index, low, high - low, entries))
        return 0;
    for (size_t i = 0; i < high - low; i++) {
        if (index->base + entries[i].start > address) {
            *next_start = index->base + entries[i].start;
            break;
        }
        record = index->base + entries[i].record;
    }
    return record;
}

bool fde__find(const struct image *image, struct fde_index *index, uint64_t address,
               struct fde *fde)
{
    uint64_t next_start;

    if (!index->ready && !use_header(image, index))
        build_index(image, index);
    index->ready = true;
    *fde = (struct fde){0};

    uint64_t record = search(image, index, address, &next_start);
    bool valid = record && fde__read(image, record, fde) && fde->start <= address;

    if (valid && address < fde->end)
        return true;
    fde->start = valid ? fde->end : record ? address : 0;
    fde->end = next_start;
    return false;
}
