/* Work with known counts. The argument picks how it is spread over threads and processes. */
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define SEPARATE __attribute__((noinline))
#define ROUNDS 300000

static _Thread_local volatile long sink;
static volatile sig_atomic_t nr_signals;

SEPARATE void leaf(long i)
{
	if (i % 3 == 0)
		sink = i; /* third */
}

SEPARATE void unused(void)
{
	puts("unused");
}

SEPARATE void *work(void *rounds)
{
	for (long i = 0; i < (long)rounds; i++)
		leaf(i);
	return NULL;
}

static void run_threads(int at_once, long rounds)
{
	pthread_t threads[at_once];

	for (int i = 0; i < at_once; i++)
		pthread_create(&threads[i], NULL, work, (void *)rounds);
	work((void *)rounds);
	for (int i = 0; i < at_once; i++)
		pthread_join(threads[i], NULL);
}

static void run_children(char *program)
{
	work((void *)ROUNDS);
	for (int i = 0; i < 3; i++) {
		if (fork())
			continue;
		work((void *)ROUNDS);
		if (i == 1)
			execl(program, program, "plain", NULL);
		if (i == 2)
			raise(SIGKILL);
		_exit(0);
	}
	work((void *)ROUNDS);
	while (wait(NULL) > 0)
		continue;
}

static void on_alarm(int number)
{
	nr_signals++;
	work((void *)3);
}

static void run_interrupted(void)
{
	long calls = 0;

	signal(SIGALRM, on_alarm);
	setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 200 }, { 0, 200 } }, NULL);
	for (; nr_signals < 200; calls += 300)
		work((void *)300);
	signal(SIGALRM, SIG_IGN);
	printf("%ld\n", calls + 3L * nr_signals);
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "plain";

	if (!strcmp(mode, "threads")) {
		run_threads(4, ROUNDS);
	} else if (!strcmp(mode, "churn")) {
		for (int i = 0; i < 100; i++)
			run_threads(9, 30);
	} else if (!strcmp(mode, "children")) {
		run_children(argv[0]);
	} else if (!strcmp(mode, "signals")) {
		run_interrupted();
	} else {
		work((void *)ROUNDS);
	}
	if (!strcmp(mode, "kill"))
		kill(0, SIGKILL);
	if (!strcmp(mode, "spin"))
		work((void *)(300L * ROUNDS));
	if (!strcmp(mode, "unused"))
		unused();
	return 0;
}
