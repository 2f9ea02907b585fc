#include "capture/mpi.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
void mpi__configure(struct peak_bpf *object, bool wanted, uint32_t rows)
{
}
bool mpi__is_wanted(const struct targets *targets)
{
    return false;
}
struct mpi *mpi__new(struct collector *collector)
{
    return NULL;
}
void mpi__free(struct mpi *mpi)
{
}
uint32_t mpi__call_of(const struct target_routine *routine)
{
    return 0;
}
void mpi__on_code(struct mpi *mpi, struct tracked *process)
{
}
void mpi__on_gap(struct mpi *mpi, const struct family *family, bool open)
{
}
void mpi__on_event(struct mpi *mpi, struct tracked *process, const struct event *event)
{
}
void mpi__collect_thread(struct mpi *mpi, const struct harvest *harvest)
{
}
void mpi__collect_process(struct mpi *mpi, const struct harvest *harvest)
{
}
