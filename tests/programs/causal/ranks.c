/* Rank 0 works for longer than rank 1 between two reductions. Usage: SECONDS */
#include <causeway.h>
#include <mpi.h>
#include <stdlib.h>

#include "work.h"

static __attribute__((noinline)) void long_rank(void)
{
	SPIN(100)
}

static __attribute__((noinline)) void short_rank(void)
{
	SPIN(70)
}

int main(int argc, char **argv)
{
	int rank, is_late = 0;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	for (double deadline = now() + strtod(argv[1], NULL); !is_late; cw_progress("step")) {
		(rank ? short_rank : long_rank)();
		is_late = now() > deadline;
		MPI_Allreduce(MPI_IN_PLACE, &is_late, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
	}
	return MPI_Finalize();
}
