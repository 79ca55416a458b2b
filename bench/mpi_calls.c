/* Prints the nanoseconds that a region takes, and each of some MPI calls. For one rank. */
#include <causeway/causeway.h>
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

#define CALLS 2000
#define ROUNDS 200

static double cells[64], copy[64];

static void region(void)
{
	cw_region_push("region");
	cw_region_pop();
}

static void send_and_receive(void)
{
	MPI_Send(cells, 4, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
	MPI_Recv(copy, 4, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void nonblocking(void)
{
	MPI_Request requests[2];
	MPI_Status statuses[2];

	MPI_Irecv(copy, 64, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, &requests[0]);
	MPI_Isend(cells, 64, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, &requests[1]);
	MPI_Waitall(2, requests, statuses);
}

static void allreduce(void)
{
	MPI_Allreduce(cells, copy, 4, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

static void iprobe(void)
{
	int flag;

	MPI_Iprobe(0, 0, MPI_COMM_WORLD, &flag, MPI_STATUS_IGNORE);
}

/* The best round. The pauses let the recorder keep up on a machine with few cores. */
static double time_ns(void (*run)(void))
{
	double best_s = 1;

	for (int round = 0; round < ROUNDS; round++) {
		double start_s = MPI_Wtime();

		for (int i = 0; i < CALLS; i++)
			run();

		double took_s = MPI_Wtime() - start_s;

		best_s = took_s < best_s ? took_s : best_s;
		usleep(500);
	}
	return best_s * 1e9 / CALLS;
}

int main(void)
{
	MPI_Init(NULL, NULL);
	printf("%.1f %.1f %.1f %.1f %.1f\n", time_ns(region), time_ns(send_and_receive) / 2,
	       time_ns(nonblocking) / 3, time_ns(allreduce), time_ns(iprobe));
	return MPI_Finalize();
}
