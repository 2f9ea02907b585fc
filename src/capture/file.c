/* One file of the catalog: whether it is still what was read, and where its routines lie. */
#include "capture/catalog.h"

#include <fcntl.h>

void file__lease(struct file *file, bool wanted)
{
    if (wanted != file->leased)
        file->leased = !fcntl(file->fd, F_SETLEASE, wanted ? F_RDLCK : F_UNLCK) && wanted;
}

bool file__is_changing(const struct file *file)
{
    const struct stat *then = &file->identity;
    struct stat now;

    return (file->leased && fcntl(file->fd, F_GETLEASE) != F_RDLCK) || fstat(file->fd, &now) ||
           now.st_size != then->st_size || now.st_mtim.tv_sec != then->st_mtim.tv_sec ||
           now.st_mtim.tv_nsec != then->st_mtim.tv_nsec;
}

bool file__is_deleted(const struct file *file)
{
    struct stat now;

    return !fstat(file->fd, &now) && !now.st_nlink;
}

bool file__may_be_copied_up(const struct file *file)
{
    const struct timespec *then = &file->identity.st_ctim;
    struct stat now;

    return file->is_on_overlay && !fstat(file->fd, &now) &&
           (now.st_ctim.tv_sec != then->tv_sec || now.st_ctim.tv_nsec != then->tv_nsec);
}

void file__release(struct file *file)
{
    file->users--;
}

static int compare_offset(const void *key, const void *element)
{
    uint64_t offset = *(const uint64_t *)key;
    const struct body *body = ((const struct routine_body *)element)->body;

    return offset < body->start ? -1 : offset >= body->start + MAX(body->size, 1);
}

struct target_routine *file__routine_at(const struct file *file, uint64_t offset,
                                        const struct body **body)
{
    const GArray *extents = file->extents;
    const struct routine_body *found =
        extents->len ? bsearch(&offset, extents->data, extents->len, sizeof(*found), compare_offset)
                     : NULL;

    if (found && body)
        *body = found->body;
    return found ? found->routine : NULL;
}
