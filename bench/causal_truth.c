/*
 * Workloads in which the true effect of a speed-up can be measured, to check predictions against.
 *
 *   cc -O2 -g -pthread -fopenmp causal_truth.c -o causal_truth -ldl
 *   causal_truth SHAPE SECONDS [FUNCTION SCALE [SLICE_SECONDS]]
 *
 * Prints iterations per second, and for requests their mean latency. SCALE multiplies one
 * function's work: 0.8 is a real speed-up of 20%. Each shape needs two idle cores. Progress is
 * counted by Coz's protocol, so that Coz can be run beside Causeway.
 *
 * With SLICE_SECONDS only every second slice of time is scaled, so that a drift in the machine's
 * speed cancels. It then prints each slice's time for an iteration, or its latency.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <linux/futex.h>
#include <omp.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

enum { MAX_SLICES = 4096 };
enum { STEPS_PER_UNIT = 6000, QUEUE_SIZE = 8, NR_CLIENTS = 2 }; /* 100 units: about 1 ms */

static struct {
	const char *name;
	double scale, start, slice_seconds;
} scaled;

static struct {
	_Atomic uint64_t count, ns;
} slices[MAX_SLICES];

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static double slices_passed(void)
{
	return (now() - scaled.start) / scaled.slice_seconds;
}

static double scale_of(const char *function)
{
	bool is_on = !scaled.slice_seconds || (long)slices_passed() % 2;

	return is_on && !strcmp(scaled.name, function) ? scaled.scale : 1;
}

/* Queues settle in a slice's first third. */
static void add_to_slice(double seconds)
{
	double place = scaled.slice_seconds ? slices_passed() : 0;
	size_t slice = (size_t)place;

	if (slice < MAX_SLICES && place - (double)slice > 1.0 / 3) {
		slices[slice].count++;
		slices[slice].ns += (uint64_t)(1e9 * seconds);
	}
}

/* A macro, so that all of a function's time falls on its one line. */
#define WORK(function, units)                                            \
	__attribute__((noinline)) void function(void);                   \
	void function(void)                                              \
	{                                                                \
		double scale = scaled.name ? scale_of(#function) : 1;    \
		uint64_t n = (uint64_t)((units)*STEPS_PER_UNIT * scale); \
		for (uint64_t x = 1; n; n--) {                           \
			x = (x ^ (x >> 29)) * 0xbf58476d1ce4e5b9u;       \
			__asm__ volatile("" : "+r"(x));                  \
		}                                                        \
	}

WORK(long_side, 100)
WORK(short_side, 70)
WORK(produce, 70)
WORK(consume, 100)
WORK(critical_work, 100)
WORK(private_work, 60)
WORK(serial_part, 60)
WORK(parallel_part, 100)
WORK(light_part, 50)
WORK(handle, 60)
WORK(encode, 30)
WORK(think, 20)
WORK(tiny_long, 6)
WORK(tiny_rest, 4)
WORK(tiny_short, 8)

enum { THROUGHPUT = 1, BEGIN, END };
static _Atomic size_t *counters[END + 1];
static _Atomic size_t iterations;
static _Atomic uint64_t latency_ns;

static void find_counter(int type, const char *name)
{
	void *(*get)(int, const char *) = dlsym(RTLD_DEFAULT, "_coz_get_counter");

	counters[type] = get ? get(type, name) : NULL;
}

static void visit(int type)
{
	static _Atomic double last;

	if (type == THROUGHPUT && scaled.slice_seconds) {
		double time = now();

		add_to_slice(time - atomic_exchange(&last, time));
	}
	iterations += type != BEGIN;
	if (counters[type])
		++*counters[type];
}

static double deadline;
static pthread_barrier_t barrier;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static _Atomic long last_round = -1; /* set before that round's meeting */
static int queued;
static bool closed;

static void side_by_side(void *(*first)(void *), void *(*second)(void *))
{
	pthread_t threads[2];

	pthread_create(&threads[0], NULL, first, NULL);
	pthread_create(&threads[1], NULL, second, NULL);
	pthread_join(threads[0], NULL);
	pthread_join(threads[1], NULL);
}

static void meet(long round)
{
	if (now() >= deadline)
		last_round = round;
	pthread_barrier_wait(&barrier);
	visit(THROUGHPUT);
}

static void *barrier_long(void *unused)
{
	for (long round = 0; last_round < 0; round++) {
		long_side();
		meet(round);
	}
	return unused;
}

static void *barrier_short(void *unused)
{
	long round = 0;

	do {
		short_side();
		pthread_barrier_wait(&barrier);
	} while (round++ != last_round);
	return unused;
}

/* The two threads meet every round. */
static void run_barrier(void)
{
	side_by_side(barrier_long, barrier_short);
}

static void *fine_long(void *unused)
{
	for (long round = 0; last_round < 0; round++) {
		tiny_long();
		tiny_rest();
		meet(round);
	}
	return unused;
}

static void *fine_short(void *unused)
{
	long round = 0;

	do {
		tiny_short();
		pthread_barrier_wait(&barrier);
	} while (round++ != last_round);
	return unused;
}

/* The same, ten times in each sampling period, and with two functions on one side. */
static void run_fine(void)
{
	side_by_side(fine_long, fine_short);
}

static void *producer(void *unused)
{
	while (!closed) {
		produce();
		pthread_mutex_lock(&mutex);
		while (queued == QUEUE_SIZE)
			pthread_cond_wait(&changed, &mutex);
		queued++;
		closed = now() >= deadline;
		pthread_cond_signal(&changed);
		pthread_mutex_unlock(&mutex);
	}
	return unused;
}

static void *consumer(void *unused)
{
	for (bool is_last = false; !is_last;) {
		pthread_mutex_lock(&mutex);
		while (!queued)
			pthread_cond_wait(&changed, &mutex);
		is_last = !--queued && closed;
		pthread_cond_signal(&changed);
		pthread_mutex_unlock(&mutex);
		consume();
		visit(THROUGHPUT);
	}
	return unused;
}

/* They share a bounded queue. */
static void run_pipeline(void)
{
	side_by_side(producer, consumer);
}

static void *locker(void *unused)
{
	while (now() < deadline) {
		private_work();
		pthread_mutex_lock(&mutex);
		critical_work();
		pthread_mutex_unlock(&mutex);
		visit(THROUGHPUT);
	}
	return unused;
}

/* Each does both, one of them under a mutex. */
static void run_lock(void)
{
	side_by_side(locker, locker);
}

static void *heavy_worker(void *unused)
{
	parallel_part();
	return unused;
}

/* A serial phase, then a parallel one on a new thread and this one. */
static void run_phases(void)
{
	for (pthread_t thread; now() < deadline; visit(THROUGHPUT)) {
		serial_part();
		pthread_create(&thread, NULL, heavy_worker, NULL);
		light_part();
		pthread_join(thread, NULL);
	}
}

/* The same in OpenMP, whose threads spin as they wait. */
static void run_openmp(void)
{
	for (; now() < deadline; visit(THROUGHPUT)) {
		serial_part();
#pragma omp parallel num_threads(2)
		(omp_get_thread_num() ? parallel_part : light_part)();
	}
}

static sem_t waiting, answered[NR_CLIENTS];
static int requests[NR_CLIENTS], nr_asked;

static void *client(void *unused)
{
	static _Atomic int nr_clients;

	for (int self = nr_clients++; now() < deadline;) {
		think();

		double start = now();

		visit(BEGIN);
		pthread_mutex_lock(&mutex);
		requests[nr_asked++ % NR_CLIENTS] = self;
		pthread_mutex_unlock(&mutex);
		sem_post(&waiting);
		sem_wait(&answered[self]);
		visit(END);
		latency_ns += (uint64_t)(1e9 * (now() - start));
		add_to_slice(now() - start);
	}
	return unused;
}

static void *server(void *unused)
{
	for (unsigned next = 0; !sem_wait(&waiting); next++) {
		handle();
		encode();
		sem_post(&answered[requests[next % NR_CLIENTS]]);
	}
	return unused;
}

/* Two clients queue for one server, through semaphores. What counts is their latency. */
static void run_requests(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, server, NULL);
	side_by_side(client, client);
}

/* The barrier's work in two processes, which meet through a socket and poll(). */
static void run_processes(void)
{
	int ends[2];
	char byte = 0;

	if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends))
		exit(1);
	if (!fork()) {
		close(ends[0]);
		while (read(ends[1], &byte, 1) == 1 && (long_side(), write(ends[1], &byte, 1) == 1))
			continue;
		_exit(0);
	}
	for (; now() < deadline && write(ends[0], &byte, 1) == 1; visit(THROUGHPUT)) {
		short_side();
		if (poll(&(struct pollfd){ ends[0], POLLIN, 0 }, 1, -1) != 1 ||
		    read(ends[0], &byte, 1) != 1)
			exit(1);
	}
	close(ends[0]);
	wait(NULL);
}

static _Atomic int turn;

static void pass_turn(int to)
{
	turn = to;
	syscall(SYS_futex, &turn, FUTEX_WAKE_PRIVATE, 1);
}

static void await_turn(int own)
{
	while (turn != own)
		syscall(SYS_futex, &turn, FUTEX_WAIT_PRIVATE, !own, NULL);
}

static void *fetcher(void *unused)
{
	for (;; pass_turn(0)) {
		await_turn(1);
		usleep(700);
	}
	return unused;
}

/* Work overlaps with a wait for the outside, and the threads meet through a bare futex. */
static void run_sleep(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, fetcher, NULL);
	for (; now() < deadline; visit(THROUGHPUT)) {
		pass_turn(1);
		long_side();
		await_turn(0);
		encode();
	}
}

static const struct shape {
	const char *name;
	void (*run)(void);
} shapes[] = {
	{ "barrier", run_barrier },   { "pipeline", run_pipeline },   { "lock", run_lock },
	{ "fine", run_fine },         { "phases", run_phases },       { "openmp", run_openmp },
	{ "requests", run_requests }, { "processes", run_processes }, { "sleep", run_sleep },
};

int main(int argc, char **argv)
{
	const struct shape *shape = NULL;

	for (size_t i = 0; (argc == 3 || argc == 5 || argc == 6) && i < COUNT(shapes); i++)
		shape = strcmp(shapes[i].name, argv[1]) != 0 ? shape : &shapes[i];
	if (!shape) {
		fputs("usage: causal_truth SHAPE SECONDS [FUNCTION SCALE [SLICE_SECONDS]]\n",
		      stderr);
		return 2;
	}
	if (argc >= 5) {
		scaled.slice_seconds = argc == 6 ? strtod(argv[5], NULL) : 0;
		scaled.name = argv[3];
		scaled.scale = strtod(argv[4], NULL);
	}
	if (shape->run == run_requests) {
		find_counter(BEGIN, "request");
		find_counter(END, "request");
	} else {
		find_counter(THROUGHPUT, "iteration");
	}
	pthread_barrier_init(&barrier, NULL, 2);
	sem_init(&waiting, 0, 0);
	for (int i = 0; i < NR_CLIENTS; i++)
		sem_init(&answered[i], 0, 0);

	double start = scaled.start = now();

	deadline = start + strtod(argv[2], NULL);
	shape->run();
	for (size_t i = 0;
	     i < MAX_SLICES && (double)(i + 1) * scaled.slice_seconds < deadline - start &&
	     scaled.slice_seconds;
	     i++)
		printf("%.0f ns\n", (double)slices[i].ns / (double)slices[i].count);
	printf("%.2f iterations/s\n", (double)iterations / (now() - start));
	if (latency_ns)
		printf("%.2f us latency\n", (double)latency_ns / 1e3 / (double)iterations);
	return 0;
}
