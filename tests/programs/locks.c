/* Every kind of wait between threads, in known numbers. Prints each call's result. */
#define _GNU_SOURCE
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <unistd.h>

static pthread_mutex_t hot = PTHREAD_MUTEX_INITIALIZER, quiet = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t table = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
static pthread_spinlock_t spin;
static pthread_barrier_t both;
static sem_t is_waiting;

static __attribute__((noinline)) void *contend(void *unused)
{
	for (int i = 0; i < 4; i++) {
		pthread_barrier_wait(&both);
		pthread_mutex_lock(&hot); /* HOT */
		pthread_mutex_unlock(&hot);
		pthread_barrier_wait(&both);
	}
	pthread_barrier_wait(&both);
	pthread_rwlock_rdlock(&table);
	pthread_rwlock_unlock(&table);
	return NULL;
}

static void unlock(void *mutex)
{
	pthread_mutex_unlock(mutex);
}

static void *wait_for_ever(void *unused)
{
	pthread_mutex_lock(&quiet);
	pthread_cleanup_push(unlock, &quiet);
	sem_post(&is_waiting);
	pthread_cond_wait(&never, &quiet);
	pthread_cleanup_pop(1);
	return NULL;
}

static void hold_locks(void)
{
	for (int i = 0; i < 4; i++) {
		pthread_mutex_lock(&hot);
		pthread_barrier_wait(&both);
		usleep(150000);
		pthread_mutex_unlock(&hot);
		pthread_barrier_wait(&both);
	}
	pthread_rwlock_wrlock(&table);
	pthread_barrier_wait(&both);
	usleep(150000);
	pthread_rwlock_unlock(&table);
}

static void fail_in_every_way(void)
{
	pthread_mutex_t checked = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
	struct timespec past = { 1, 0 };

	errno = ENOENT;
	printf("%d ", pthread_mutex_lock(&checked));
	printf("%d ", pthread_mutex_lock(&checked));
	printf("%d ", pthread_mutex_trylock(&checked));
	printf("%d ", pthread_cond_timedwait(&never, &checked, &past));
	printf("%d ", errno);
	printf("%d ", sem_trywait(&is_waiting));
	printf("%d\n", errno);
	pthread_mutex_unlock(&checked);
}

int main(void)
{
	pthread_t thread;
	void *result;

	pthread_barrier_init(&both, NULL, 2);
	pthread_spin_init(&spin, 0);
	sem_init(&is_waiting, 0, 0);
	for (int i = 0; i < 100; i++) {
		pthread_spin_lock(&spin);
		pthread_spin_unlock(&spin);
	}
	pthread_create(&thread, NULL, contend, NULL);
	hold_locks();
	pthread_join(thread, NULL);
	pthread_create(&thread, NULL, wait_for_ever, NULL);
	sem_wait(&is_waiting);
	pthread_cancel(thread);
	pthread_join(thread, &result);
	printf("%d ", result == PTHREAD_CANCELED);
	fail_in_every_way();
	return 0;
}
