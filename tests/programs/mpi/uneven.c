/* uneven CASE: four ranks of which one, two, each in turn, or none has more to do. */
#include <mpi.h>
#include <string.h>

#include "../common.h"

static NOINLINE void refine(void)
{
	spin_us(25000);
}

int main(int count, char **words)
{
	int rank;

	MPI_Init(&count, &words);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Barrier(MPI_COMM_WORLD);
	for (int step = 0; step < 4; step++) {
		int is_slow = !strcmp(words[1], "one")     ? rank == 2
		              : !strcmp(words[1], "two")   ? rank == 1 || rank == 2
		              : !strcmp(words[1], "turns") ? rank == step
		                                           : 1;

		/* Sleeping stands for most of the work, since it takes as long on a busy machine.
		 */
		if (is_slow) {
			refine();
			usleep(130000);
		}
		MPI_Barrier(MPI_COMM_WORLD);
	}
	return MPI_Finalize();
}
