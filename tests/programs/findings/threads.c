/* threads CASE [fixed]: a way to waste a CPU's cores, or its twin that works without it. */
#include <pthread.h>
#include <semaphore.h>
#include <string.h>

#include "../common.h"

#define NR_THREADS 2

static pthread_mutex_t mutexes[NR_THREADS] = { PTHREAD_MUTEX_INITIALIZER,
	                                       PTHREAD_MUTEX_INITIALIZER };
static pthread_rwlock_t rwlocks[NR_THREADS] = { PTHREAD_RWLOCK_INITIALIZER,
	                                        PTHREAD_RWLOCK_INITIALIZER };
static int is_fixed;

#define PHASE(name)                             \
	static NOINLINE void name(long long us) \
	{                                       \
		spin_us(us + __LINE__ % 16);    \
	}

PHASE(prepare)
PHASE(solve)
PHASE(check)
PHASE(pack)
PHASE(store)

static void *update(void *number)
{
	pthread_mutex_t *mutex = &mutexes[is_fixed ? (long)number : 0];

	for (int i = 0; i < 40; i++) {
		pthread_mutex_lock(mutex); /* line: mutex */
		solve(4000);
		pthread_mutex_unlock(mutex);
	}
	return NULL;
}

static void *rewrite(void *number)
{
	pthread_rwlock_t *rwlock = &rwlocks[is_fixed ? (long)number : 0];

	for (int i = 0; i < 40; i++) {
		pthread_rwlock_wrlock(rwlock); /* line: rwlock */
		solve(4000);
		pthread_rwlock_unlock(rwlock);
	}
	return NULL;
}

/* It waits all the time, and has nothing else to do. */
static void *guard(void *unused)
{
	pthread_mutex_lock(mutexes);
	return NULL;
}

/* Piece by piece: with fixed halves, a thread that lacked a core would end up working alone. */
static void *share(void *unused)
{
	static _Atomic int nr_prepared, nr_solved;

	while (is_fixed && nr_prepared++ < 100)
		prepare(2000);
	while (nr_solved++ < 160)
		solve(2000);
	return NULL;
}

static void *deliver(void *done)
{
	solve(100000);
	sem_post(done);
	return NULL;
}

static NOINLINE void fetch(void)
{
	for (int i = 0; i < 60; i++)
		CHECK(!usleep(is_fixed ? 1 : 10000));
}

static void run_threads(void *(*work)(void *))
{
	pthread_t threads[NR_THREADS];

	for (long i = 0; i < NR_THREADS; i++)
		CHECK(!pthread_create(&threads[i], NULL, work, (void *)i));
	for (int i = 0; i < NR_THREADS; i++)
		pthread_join(threads[i], NULL);
}

static void run_phases(long long us, long long solving_us)
{
	prepare(us);
	solve(solving_us);
	check(us);
	pack(us);
	store(us);
}

int main(int count, char **words)
{
	const char *name = words[1];
	pthread_t thread;

	is_fixed = count > 2;
	if (!strcmp(name, "mutex")) {
		run_threads(update);
	} else if (!strcmp(name, "rwlock")) {
		run_threads(rewrite);
	} else if (!strcmp(name, "gate")) {
		pthread_mutex_lock(mutexes);
		CHECK(!pthread_create(&thread, NULL, guard, NULL));
		solve(200000);
	} else if (!strcmp(name, "serial")) {
		prepare(is_fixed ? 0 : 200000);
		run_threads(share);
	} else if (!strcmp(name, "delegate")) {
		static sem_t done;

		sem_init(&done, 0, 0);
		CHECK(!pthread_create(&thread, NULL, deliver, &done));
		while (sem_wait(&done))
			continue;
	} else if (!strcmp(name, "waiting")) {
		fetch();
		solve(40000);
	} else {
		run_phases(is_fixed ? 40000 : 10000, is_fixed ? 40000 : 160000);
	}
	return 0;
}
