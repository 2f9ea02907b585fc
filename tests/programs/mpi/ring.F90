! Five turns of a ring in reversed rank order, 3 vectors of 16 bytes at a time, and a gather in place.
! BINDING chooses mpif.h (1), use mpi (2) or use mpi_f08 (3).
program ring
#if BINDING == 2
    use mpi
#elif BINDING == 3
    use mpi_f08
#endif
    implicit none
#if BINDING == 1
    include 'mpif.h'
#endif
#if BINDING == 3
    type(MPI_Comm) :: reversed
    type(MPI_Datatype) :: vector
    type(MPI_Request) :: request
    type(MPI_Status) :: status
#else
    integer :: reversed, vector, request, status(MPI_STATUS_SIZE)
#endif
    integer :: rank, ranks, turn, error
    double precision :: outgoing(100), incoming(100)

    outgoing = 1
    call MPI_Init(error)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks, error)
    call MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, reversed, error)
    call MPI_Comm_rank(reversed, rank, error)
    call MPI_Type_vector(2, 1, 3, MPI_DOUBLE_PRECISION, vector, error)
    call MPI_Type_commit(vector, error)
    do turn = 1, 5
        call MPI_Irecv(incoming, 100, MPI_DOUBLE_PRECISION, MPI_ANY_SOURCE, 1, reversed, request, error)
        call MPI_Send(outgoing, 3, vector, mod(rank + 1, ranks), 1, reversed, error)
        call MPI_Wait(request, status, error)
    end do
    call MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, incoming, 2, MPI_DOUBLE_PRECISION, &
                       MPI_COMM_WORLD, error)
    call MPI_Finalize(error)
end program ring
