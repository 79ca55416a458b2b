! The same calls through each of the three interfaces: -DMPIF_H, -DUSE_MPI or -DUSE_MPI_F08.
program ring
#if defined(USE_MPI_F08)
  use mpi_f08
  implicit none
  type(MPI_Request) :: request
  type(MPI_Status) :: status
#else
#if defined(USE_MPI)
  use mpi
  implicit none
#else
  implicit none
  include 'mpif.h'
#endif
  integer :: request, status(MPI_STATUS_SIZE)
#endif
  integer :: error, rank, ranks, step
  double precision :: sent(3), got(3)

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, error)
  sent = rank
  do step = 1, 5
    call MPI_Irecv(got, 3, MPI_DOUBLE_PRECISION, MPI_ANY_SOURCE, 7, MPI_COMM_WORLD, request, error)
    call MPI_Send(sent, 3, MPI_DOUBLE_PRECISION, mod(rank + 1, ranks), 7, MPI_COMM_WORLD, error)
    call MPI_Wait(request, status, error)
    if (nint(got(3)) /= mod(rank + ranks - 1, ranks)) stop 3
    if (rank == 1 .and. step == 1) call execute_command_line('sleep 0.05')
    call MPI_Allreduce(sent, got, 2, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, error)
  end do
  call MPI_Barrier(MPI_COMM_WORLD, error)
  call MPI_Finalize(error)
end program
