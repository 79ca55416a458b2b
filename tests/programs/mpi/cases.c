/* MPI programs whose calls, sizes and waits are known. The first argument names one. */
#include <causeway/causeway.h>
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD
#define ROUNDS 10
#define LARGE (1 << 20)
#define APART __attribute__((noinline))

static int rank, size, next, previous;
static int out[LARGE], in[LARGE];

static void check(int is_right, const char *what)
{
	if (!is_right) {
		fprintf(stderr, "rank %d: %s is wrong\n", rank, what);
		MPI_Abort(WORLD, 3);
	}
}

static void work(const char *name, int ms)
{
	cw_region_push(name);
	usleep(1000 * ms);
	cw_region_pop();
}

/* Every way to receive. A message's size in ints is its tag, or else its place in the order. */
static void messages(void)
{
	MPI_Request requests[4];
	MPI_Message message;
	MPI_Status status;
	int index, done = 0, count, indices[2];

	MPI_Irecv(in, 99, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, requests);
	MPI_Ssend(out, 1, MPI_INT, next, 1, WORLD);
	MPI_Wait(requests, &status);
	check(status.MPI_SOURCE == previous && status.MPI_TAG == 1, "a status");
	MPI_Sendrecv(out, 2, MPI_INT, next, 2, in, 99, MPI_INT, previous, 2, WORLD,
	             MPI_STATUS_IGNORE);
	MPI_Send(out, 3, MPI_INT, next, 3, WORLD);
	MPI_Probe(previous, 3, WORLD, MPI_STATUS_IGNORE);
	MPI_Recv(in, 99, MPI_INT, MPI_ANY_SOURCE, 3, WORLD, MPI_STATUS_IGNORE);
	MPI_Send(out, 4, MPI_INT, next, 4, WORLD);
	MPI_Mprobe(previous, 4, WORLD, &message, MPI_STATUS_IGNORE);
	MPI_Mrecv(in, 4, MPI_INT, &message, MPI_STATUS_IGNORE);

	MPI_Irecv(in, 99, MPI_INT, previous, 5, WORLD, requests);
	MPI_Isend(out, 5, MPI_INT, next, 5, WORLD, requests + 1);
	for (int i = 0; i < 2; i++)
		MPI_Waitany(2, requests, &index, MPI_STATUS_IGNORE);
	MPI_Irecv(in, 99, MPI_INT, previous, 6, WORLD, requests + 1);
	MPI_Issend(out, 6, MPI_INT, next, 6, WORLD, requests);
	for (; done < 2; done += count)
		MPI_Testsome(2, requests, &count, indices, MPI_STATUSES_IGNORE);

	MPI_Irecv(in, 99, MPI_INT, previous, 7, WORLD, requests);
	MPI_Cancel(requests);
	MPI_Wait(requests, MPI_STATUS_IGNORE);
	MPI_Barrier(WORLD);
	MPI_Recv_init(in, 99, MPI_INT, previous, 7, WORLD, requests);
	MPI_Send_init(out, 7, MPI_INT, next, 7, WORLD, requests + 1);
	for (int i = 0; i < 3; i++) {
		MPI_Startall(2, requests);
		MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
	}
	MPI_Request_free(requests);
	MPI_Request_free(requests + 1);
	MPI_Send(out, 8, MPI_INT, MPI_PROC_NULL, 8, WORLD);
	MPI_Recv(in, 8, MPI_INT, MPI_PROC_NULL, 8, WORLD, MPI_STATUS_IGNORE);
}

/* Two receives of one tag, which complete in the other order. */
static void overtaking(void)
{
	MPI_Request requests[2];

	if (rank == 0) {
		MPI_Send(out, 1, MPI_INT, 1, 0, WORLD);
		MPI_Ssend(out, 2, MPI_INT, 1, 0, WORLD);
	} else if (rank == 1) {
		MPI_Irecv(in, 9, MPI_INT, 0, 0, WORLD, requests);
		MPI_Irecv(in + 9, 9, MPI_INT, 0, 0, WORLD, requests + 1);
		MPI_Waitall(1, requests + 1, MPI_STATUSES_IGNORE);
		MPI_Wait(requests, MPI_STATUS_IGNORE);
	}
}

/* What a rank need not give is null here. For three ranks. */
static void collectives(void)
{
	int counts[] = { 1, 2, 3 }, places[] = { 0, 10, 20 };
	int own[] = { rank + 1, rank + 1, rank + 1 };
	MPI_Datatype none = MPI_DATATYPE_NULL, triple;
	MPI_Comm reversed, ring;
	MPI_Request request;

	MPI_Type_contiguous(3, MPI_DOUBLE, &triple);
	MPI_Type_commit(&triple);
	MPI_Bcast(out, 2, triple, 1, WORLD);
	MPI_Allreduce(MPI_IN_PLACE, in, 5, MPI_INT, MPI_SUM, WORLD);
	if (rank) {
		MPI_Gatherv(out, rank + 1, MPI_INT, NULL, NULL, NULL, none, 0, WORLD);
		MPI_Scatter(NULL, 7, none, in, 6, MPI_INT, 0, WORLD);
	} else {
		MPI_Gatherv(MPI_IN_PLACE, 7, none, in, counts, places, MPI_INT, 0, WORLD);
		MPI_Scatter(out, 6, MPI_INT, MPI_IN_PLACE, 7, none, 0, WORLD);
	}
	MPI_Alltoallv(out, counts, places, MPI_INT, in, own, places, MPI_INT, WORLD);
	MPI_Iallgather(out, 7, MPI_INT, in, 7, MPI_INT, WORLD, &request);
	MPI_Wait(&request, MPI_STATUS_IGNORE);
	MPI_Cart_create(WORLD, 1, &size, (int[]){ 1 }, 0, &ring);
	MPI_Neighbor_alltoall(out, 4, MPI_INT, in, 4, MPI_INT, ring);
	MPI_Comm_split(WORLD, 0, -rank, &reversed);
	MPI_Sendrecv_replace(out, 1, MPI_INT, (size - rank) % size, 0, MPI_ANY_SOURCE, 0, reversed,
	                     MPI_STATUS_IGNORE);
	MPI_Comm_free(&reversed);
	MPI_Comm_free(&ring);
}

static void windows_and_files(void)
{
	MPI_File file;
	MPI_Win window;
	int *cells;

	MPI_Win_allocate(400, sizeof(int), MPI_INFO_NULL, WORLD, &cells, &window);
	MPI_Win_fence(0, window);
	MPI_Put(&rank, 1, MPI_INT, next, 0, 1, MPI_INT, window);
	MPI_Accumulate(out, 9, MPI_INT, previous, 10, 9, MPI_INT, MPI_SUM, window);
	MPI_Win_fence(0, window);
	check(*cells == previous, "a window");
	MPI_Win_free(&window);
	MPI_File_open(WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
	MPI_File_write_at_all(file, 400L * rank, out, 100, MPI_INT, MPI_STATUS_IGNORE);
	MPI_File_read_at(file, 400L * rank, in, 50, MPI_INT, MPI_STATUS_IGNORE);
	MPI_File_close(&file);
}

static void *trade(void *comm)
{
	MPI_Request requests[2];
	int got;

	for (int i = 0; i < 100; i++) {
		MPI_Irecv(&got, 1, MPI_INT, previous, 0, *(MPI_Comm *)comm, requests);
		MPI_Isend(&i, 1, MPI_INT, next, 0, *(MPI_Comm *)comm, requests + 1);
		MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
		check(got == i, "a message");
	}
	return NULL;
}

static void threads(void)
{
	pthread_t workers[2];
	MPI_Comm comms[2];

	for (int i = 0; i < 2; i++) {
		MPI_Comm_dup(WORLD, comms + i);
		pthread_create(workers + i, NULL, trade, comms + i);
	}
	for (int i = 0; i < 2; i++)
		pthread_join(workers[i], NULL);
}

APART static void agree(void)
{
	MPI_Allreduce(out, in, 1, MPI_INT, MPI_SUM, WORLD);
	check(!*in, "a sum");
}

static void slow_rank(void)
{
	MPI_Barrier(WORLD);
	for (int i = 0; i < ROUNDS; i++) {
		work("even", 10);
		if (rank == 1)
			work("extra", 30);
		agree();
	}
}

/* The last rank is slow, and each of the others hears only from the one after it. */
static void chain(void)
{
	for (int i = 0; i < ROUNDS; i++) {
		MPI_Barrier(WORLD);
		if (rank == size - 1)
			work("extra", 30);
		else
			MPI_Recv(in, 1, MPI_INT, rank + 1, 0, WORLD, MPI_STATUS_IGNORE);
		if (rank)
			MPI_Send(out, 1, MPI_INT, rank - 1, 0, WORLD);
	}
}

static void late_receiver(void)
{
	for (int i = 0; i < ROUNDS; i++) {
		if (rank == 0)
			MPI_Send(out, LARGE, MPI_INT, 1, 0, WORLD);
		if (rank == 1) {
			work("extra", 30);
			MPI_Recv(in, LARGE, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
		}
	}
}

/* Rank 1 misses the first half. */
static void paused(void)
{
	if (rank == 1)
		cw_pause();
	for (int i = 0; i < ROUNDS; i++) {
		if (rank == 1 && i == ROUNDS / 2)
			cw_resume();
		if (rank == 0)
			MPI_Send(out, i, MPI_INT, 1, 0, WORLD);
		if (rank == 1)
			MPI_Recv(in, ROUNDS, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
	}
}

static void ring(void)
{
	for (int i = 0; i < 10 * ROUNDS; i++) {
		work("even", 2);
		MPI_Sendrecv(out, 1, MPI_INT, next, 0, in, 1, MPI_INT, previous, 0, WORLD,
		             MPI_STATUS_IGNORE);
	}
}

static void death(void)
{
	for (int i = 0; i < ROUNDS; i++)
		agree();
	if (rank == 1)
		raise(SIGKILL);
	MPI_Barrier(WORLD);
}

static void errors(void)
{
	MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
	check(MPI_Send(out, 1, MPI_DATATYPE_NULL, next, 0, WORLD) != MPI_SUCCESS, "a bad type");
	check(MPI_Send(out, 1, MPI_INT, size, 0, WORLD) != MPI_SUCCESS, "a bad rank");
	MPI_Send(out, 2, MPI_INT, next, 0, WORLD);
	MPI_Send(out, 3, MPI_INT, next, 0, WORLD);
	check(MPI_Recv(in, 1, MPI_INT, previous, 0, WORLD, MPI_STATUS_IGNORE) != MPI_SUCCESS,
	      "a short buffer");
	MPI_Recv(in, 3, MPI_INT, previous, 0, WORLD, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
#define CASE(name)          \
	{                   \
#name, name \
	}
	static const struct {
		const char *name;
		void (*run)(void);
	} cases[] = { CASE(messages), CASE(overtaking), CASE(collectives), CASE(windows_and_files),
		      CASE(threads),  CASE(slow_rank),  CASE(chain),       CASE(late_receiver),
		      CASE(paused),   CASE(ring),       CASE(death),       CASE(errors) };
	int level;

	if (!strcmp(argv[1], "threads"))
		MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &level);
	else
		MPI_Init(NULL, NULL);
	MPI_Comm_rank(WORLD, &rank);
	MPI_Comm_size(WORLD, &size);
	next = (rank + 1) % size;
	previous = (rank + size - 1) % size;
	for (int word = 1; word < argc; word++)
		for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++)
			if (!strcmp(argv[word], cases[i].name))
				cases[i].run();
	return MPI_Finalize();
}
