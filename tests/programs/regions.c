/* Uses causeway.h in ways whose counts are known. Usage: regions MODE [N] */
#define _GNU_SOURCE
#include <errno.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>

#include <causeway/causeway.h>

#include "common.h"

enum { THREADS = 4 };

static long count;

static void mark(const char *name)
{
	cw_region_push(name);
	cw_region_pop();
}

static void run_threads(void *(*work)(void *), void *argument)
{
	pthread_t threads[THREADS];

	for (int i = 0; i < THREADS; i++)
		CHECK(pthread_create(&threads[i], NULL, work, argument) == 0);
	for (int i = 0; i < THREADS; i++)
		CHECK(pthread_join(threads[i], NULL) == 0);
}

static void *nest(void *unused)
{
	char name[8];

	for (long i = 0; i < count; i++) {
		CW_REGION("outer");

		errno = EDOM;
		snprintf(name, sizeof(name), "%s", i % 2 ? "odd" : "even");
		mark(name);
		mark("inner");
		CHECK(errno == EDOM);
	}
	return unused;
}

static void nested(void)
{
	run_threads(nest, NULL);
}

static void *end_range(void *range)
{
	usleep(2000);
	cw_range_end(*(cw_range *)range);
	cw_latency_end("request");
	return NULL;
}

NOINLINE static void work_in_step(void)
{
	spin_us(10000);
}

NOINLINE static void work_outside(void)
{
	spin_us(60000);
}

/* Something of every kind. Prints the wall time that the steps took. */
static void everything(void)
{
	cw_range ranges[3];
	pthread_t enders[3];
	long long steps_us = 0;

	work_outside();
	for (int i = 0; i < 10; i++) {
		struct cw_annotation notes[] = { cw_integer("number", i - 1),
			                         cw_real("ratio", 0.25),
			                         cw_text("kind", "a \"b\"") };
		long long start_us = clock_us(CLOCK_MONOTONIC);

		cw_region_push_with("step", notes, 3);
		cw_region_push("work");
		work_in_step();
		cw_region_pop();
		cw_counter("queue length", i * 1.5);
		cw_progress("steps");
		cw_region_pop();
		steps_us += clock_us(CLOCK_MONOTONIC) - start_us;
	}
	for (int i = 0; i < 3; i++) {
		struct cw_annotation note = cw_integer("request", i);

		cw_latency_begin("request");
		ranges[i] = cw_range_begin_with("in flight", &note, 1);
		CHECK(pthread_create(&enders[i], NULL, end_range, &ranges[i]) == 0);
	}
	for (int i = 0; i < 3; i++)
		CHECK(pthread_join(enders[i], NULL) == 0);
	work_outside();
	printf("%lld\n", steps_us);
}

static void *mark_around_thread_pause(void *unused)
{
	mark("thread before");
	cw_thread_pause();
	mark("hidden");
	cw_thread_resume();
	return unused;
}

static void pauses(void)
{
	cw_region_push("across");
	cw_pause();
	mark("hidden");
	work_outside();
	if (!fork()) {
		mark("hidden");
		_exit(0);
	}
	wait(NULL);
	cw_region_push("begun while paused");
	cw_resume();
	mark("shown");
	work_in_step();
	cw_region_pop();
	run_threads(mark_around_thread_pause, NULL);
	cw_pause();
	cw_region_pop();
}

/* For --paused: the child is started after the resume, so it records from its start. */
static void resumes(void)
{
	mark("hidden");
	cw_resume();
	mark("shown");
	CHECK(system("exec /proc/$PPID/exe flood 7") == 0);
}

static void ticks(void)
{
	for (long i = 0; i < count; i++) {
		CW_REGION("tick");
		usleep(10000);
	}
}

static void flood(void)
{
	for (long i = 0; i < count; i++)
		mark("flood");
}

/* Floods when told to on stdin, so that a test can stop the recorder first. */
static void flood_on_cue(void)
{
	char cue;

	mark("ready");
	CHECK(write(STDOUT_FILENO, "ready\n", 6) == 6 && read(STDIN_FILENO, &cue, 1) == 1);
	for (long i = 0; i < count; i++) {
		CW_REGION("around");
		mark("flood");
	}
	CHECK(write(STDOUT_FILENO, "done\n", 5) == 5 && read(STDIN_FILENO, &cue, 1) >= 0);
	mark("after");
}

static void killed(void)
{
	cw_region_push("never closed");
	flood();
	raise(SIGKILL);
}

static void group_killed(void)
{
	flood();
	kill(0, SIGKILL);
}

static volatile sig_atomic_t nr_handled;
static sigjmp_buf escape;

static void mark_in_handler(int number)
{
	mark("handler");
	nr_handled++;
}

static void jump_out(int number)
{
	siglongjmp(escape, 1);
}

static void handlers(void)
{
	signal(SIGALRM, mark_in_handler);
	setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 200 }, { 0, 200 } }, NULL);
	flood();
	setitimer(ITIMER_REAL, &(struct itimerval){ 0 }, NULL);
	printf("%d\n", nr_handled);
}

/* Leaves calls into the runtime by longjmp, many times. Later regions must still be recorded. */
static void jumps(void)
{
	signal(SIGALRM, jump_out);
	for (volatile int i = 0; i < 50; i++) {
		if (sigsetjmp(escape, 1))
			continue;
		setitimer(ITIMER_REAL, &(struct itimerval){ .it_value = { 0, 300 } }, NULL);
		for (;;)
			cw_progress("spin");
	}
	flood();
}

static void deep(void)
{
	for (long i = 0; i < count; i++)
		cw_region_push("deep");
	for (long i = 0; i <= count; i++)
		cw_region_pop();
}

static void hostile_names(void)
{
	static char long_name[20000];

	mark("quote \" backslash \\ ; <b>");
	mark("escape \033[31m\nline");
	mark("bytes \xff\xfe caf\xc3\xa9");
	mark("");
	mark(NULL);
	mark(memset(long_name, 'x', sizeof(long_name) - 1));
}

static void distinct_names(void)
{
	char name[32];

	for (long i = 0; i < count; i++) {
		snprintf(name, sizeof(name), "name %ld", i);
		mark(name);
	}
}

static pthread_barrier_t all_started;

static void *mark_together(void *unused)
{
	mark("together");
	pthread_barrier_wait(&all_started);
	return unused;
}

static void many_threads(void)
{
	pthread_t *threads = calloc((size_t)count, sizeof(*threads));
	pthread_attr_t small;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 1 << 16);
	pthread_barrier_init(&all_started, NULL, (unsigned)count);
	for (long i = 0; i < count; i++)
		CHECK(threads && pthread_create(&threads[i], &small, mark_together, NULL) == 0);
	for (long i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	free(threads);
}

int main(int argc, char **argv)
{
#define MODE(name)          \
	{                   \
#name, name \
	}
	static const struct {
		const char *name;
		void (*run)(void);
	} modes[] = { MODE(nested),        MODE(everything),     MODE(pauses),       MODE(resumes),
		      MODE(ticks),         MODE(flood),          MODE(flood_on_cue), MODE(killed),
		      MODE(group_killed),  MODE(handlers),       MODE(jumps),        MODE(deep),
		      MODE(hostile_names), MODE(distinct_names), MODE(many_threads) };

	count = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
	for (size_t i = 0; argc > 1 && i < sizeof(modes) / sizeof(*modes); i++) {
		if (!strcmp(argv[1], modes[i].name)) {
			modes[i].run();
			return 0;
		}
	}
	return 2;
}
