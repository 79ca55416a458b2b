/*
 * The program behind `make demo`: heat spreading through a plate, on two threads.
 * It has one needless cost for the profile to find.
 *
 *   cc -O2 -g -pthread -Iinclude examples/heat.c -o heat -lm
 *   causeway run -- ./heat
 */
#include <math.h>
#include <pthread.h>
#include <stdio.h>

#include <causeway/causeway.h>

enum { SIZE = 512, STEPS = 300, THREADS = 2 };

static double plates[2][SIZE][SIZE];
static pthread_barrier_t step_done;

/* The needless cost: this never changes, yet is worked out again at every step. */
__attribute__((noinline)) static double heat_source(int row, int column)
{
	return exp(-hypot(row - SIZE / 2.0, column - SIZE / 2.0) / 20);
}

__attribute__((noinline)) static void add_heat(double (*plate)[SIZE], int first, int end)
{
	CW_REGION("add heat");

	for (int row = first; row < end; row++)
		for (int column = 1; column < SIZE - 1; column++)
			plate[row][column] += heat_source(row, column);
}

__attribute__((noinline)) static void diffuse(double (*from)[SIZE], double (*to)[SIZE], int first,
                                              int end)
{
	CW_REGION("diffuse");

	for (int row = first; row < end; row++)
		for (int column = 1; column < SIZE - 1; column++)
			to[row][column] = (from[row - 1][column] + from[row + 1][column] +
			                   from[row][column - 1] + from[row][column + 1]) /
			                  4;
}

static void *simulate(void *argument)
{
	int part = *(const int *)argument, rows = (SIZE - 2) / THREADS, first = 1 + part * rows;

	for (int step = 0; step < STEPS; step++) {
		double(*next)[SIZE] = plates[(step + 1) % 2];
		struct cw_annotation number = cw_integer("number", step);

		cw_region_push_with("step", &number, 1);
		diffuse(plates[step % 2], next, first, first + rows);
		add_heat(next, first, first + rows);
		if (pthread_barrier_wait(&step_done)) {
			cw_counter("temperature near the edge", next[SIZE / 8][SIZE / 2]);
			cw_progress("steps");
		}
		cw_region_pop();
	}
	return NULL;
}

int main(void)
{
	pthread_t threads[THREADS];
	int parts[THREADS];

	pthread_barrier_init(&step_done, NULL, THREADS);
	for (int i = 0; i < THREADS; i++) {
		parts[i] = i;
		if (pthread_create(&threads[i], NULL, simulate, &parts[i]))
			return 1;
	}
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	printf("temperature at the centre: %.1f\n", plates[STEPS % 2][SIZE / 2][SIZE / 2]);
	return 0;
}
