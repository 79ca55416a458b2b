/*
 * Heat on a square plate, by Jacobi's method. Each MPI rank has a band of rows, trades its edge
 * rows with its neighbours at every step, and shares the band among OpenMP threads.
 *
 *     mpicc -O2 -g -fopenmp examples/stencil.c -o stencil
 *     mpirun -n 4 causeway run -o job.cway -- ./stencil --slow-rank 2
 *
 *     --size N, --steps N   the plate's edge in cells, and the number of steps
 *     --slow-rank R         that rank does its work twice
 *     --imbalance           each rank's first thread gets twice as many rows as the others
 */
#include <getopt.h>
#include <mpi.h>
#include <omp.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#define STEPS_PER_CHECK 10

struct options {
	long size, steps, slow_rank;
	bool imbalance;
};

/* Rows 0 and rows + 1 are copies of the neighbours' edges. */
struct band {
	double *now, *next;
	long rows, columns;
	int above, below;
};

static void exchange_halos(const struct band *band)
{
	double *top = band->now, *bottom = band->now + (band->rows + 1) * band->columns;
	int count = (int)band->columns;
	MPI_Request requests[4];
	MPI_Status statuses[4];

	MPI_Irecv(top, count, MPI_DOUBLE, band->above, 0, MPI_COMM_WORLD, &requests[0]);
	MPI_Irecv(bottom, count, MPI_DOUBLE, band->below, 1, MPI_COMM_WORLD, &requests[1]);
	MPI_Isend(top + count, count, MPI_DOUBLE, band->above, 1, MPI_COMM_WORLD, &requests[2]);
	MPI_Isend(bottom - count, count, MPI_DOUBLE, band->below, 0, MPI_COMM_WORLD, &requests[3]);
	MPI_Waitall(4, requests, statuses);
}

/* Returns the sum of the squared changes. */
__attribute__((noinline)) static double relax_rows(const struct band *band, long first, long end)
{
	long width = band->columns;
	double change = 0;

	for (long row = first; row < end; row++)
		for (long at = row * width + 1; at < (row + 1) * width - 1; at++) {
			const double *cell = band->now + at;
			double mean = (cell[-1] + cell[1] + cell[-width] + cell[width]) / 4;

			change += (mean - *cell) * (mean - *cell);
			band->next[at] = mean;
		}
	return change;
}

static double relax(const struct band *band, bool imbalance)
{
	double change = 0;

#pragma omp parallel reduction(+ : change)
	{
		long thread = omp_get_thread_num(), shares = omp_get_num_threads() + imbalance;
		long first = thread ? thread + imbalance : 0, end = thread + imbalance + 1;

		change += relax_rows(band, 1 + band->rows * first / shares,
		                     1 + band->rows * end / shares);
	}
	return change;
}

static double total_change(double own)
{
	double total;

	MPI_Allreduce(&own, &total, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
	return total;
}

static double solve(struct band *band, const struct options *options, int rank)
{
	double change = 0;

	for (long step = 1; step <= options->steps; step++) {
		double *old = band->now, own = 0;

		exchange_halos(band);
		for (int pass = 0; pass < (rank == options->slow_rank ? 2 : 1); pass++)
			own = relax(band, options->imbalance);
		band->now = band->next;
		band->next = old;
		if (step % STEPS_PER_CHECK == 0)
			change = total_change(own);
	}
	return change;
}

/* The plate is at 1 degree, and its left edge is held at 100. */
static double *make_cells(const struct band *band)
{
	long count = (band->rows + 2) * band->columns;
	double *cells = malloc((size_t)count * sizeof(double));

	if (!cells)
		MPI_Abort(MPI_COMM_WORLD, 1);
	for (long at = 0; cells && at < count; at++)
		cells[at] = at % band->columns ? 1 : 100;
	return cells;
}

static bool read_options(int argc, char **argv, struct options *options)
{
	static const struct option known[] = { { "size", required_argument, NULL, 'n' },
		                               { "steps", required_argument, NULL, 't' },
		                               { "slow-rank", required_argument, NULL, 's' },
		                               { "imbalance", no_argument, NULL, 'i' },
		                               { 0 } };

	for (int letter; (letter = getopt_long(argc, argv, "", known, NULL)) >= 0;) {
		if (letter == 'n')
			options->size = strtol(optarg, NULL, 10);
		else if (letter == 't')
			options->steps = strtol(optarg, NULL, 10);
		else if (letter == 's')
			options->slow_rank = strtol(optarg, NULL, 10);
		else if (letter == 'i')
			options->imbalance = true;
		else
			return false;
	}
	return optind == argc;
}

int main(int argc, char **argv)
{
	struct options options = { .size = 1536, .steps = 500, .slow_rank = -1 };
	int level, rank, nr_ranks;

	MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &nr_ranks);
	if (!read_options(argc, argv, &options) || options.size < nr_ranks) {
		if (!rank)
			fputs("usage: stencil [--size N] [--steps N] [--slow-rank R] "
			      "[--imbalance]\n",
			      stderr);
		MPI_Finalize();
		return 2;
	}

	struct band band = {
		.rows = options.size * (rank + 1) / nr_ranks - options.size * rank / nr_ranks,
		.columns = options.size,
		.above = rank ? rank - 1 : MPI_PROC_NULL,
		.below = rank + 1 < nr_ranks ? rank + 1 : MPI_PROC_NULL,
	};

	band.now = make_cells(&band);
	band.next = make_cells(&band);

	double start = MPI_Wtime(), change = solve(&band, &options, rank);

	if (!rank)
		printf("change %.6e after %ld steps in %.4f s\n", change, options.steps,
		       MPI_Wtime() - start);
	free(band.now);
	free(band.next);
	MPI_Finalize();
	return 0;
}
