/* Does what each line of its input says, and answers "ok". With LIBRARY, a library that blocks. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "causeway.h"
#include "common.h"

#ifdef LIBRARY
void *wait_in_library(void *unused)
{
	/* Any signal would end this. */
	CHECK(poll(NULL, 0, -1) == 0);
	return unused;
}

#ifdef SLOW_START
static __attribute__((constructor)) void wait_at_start(void)
{
	CHECK(poll(NULL, 0, 500) == 0);
}
#endif
#else
#define BRANCH(name)                                          \
	static NOINLINE void name(unsigned path, int depth)   \
	{                                                     \
		descend(path, depth);                         \
		__asm__ volatile("" ::"r"(#name) : "memory"); \
	}

static pthread_mutex_t held = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t everyone;
static atomic_int nr_spinning;

static NOINLINE void *deadlock(void *unused)
{
	pthread_setname_np(pthread_self(), "stuck");
	cw_region_push("request");
	cw_region_push("query");
	pthread_mutex_lock(&held);
	CHECK(0);
}

static NOINLINE void *spin_for_ever(void *unused)
{
	pthread_setname_np(pthread_self(), "busy");
	for (volatile int turns = nr_spinning++;; turns++)
		continue;
}

static void start_thread(void *(*start)(void *))
{
	pthread_t thread;

	CHECK(start && !pthread_create(&thread, NULL, start, NULL));
}

static void wait_in(const char *library)
{
	start_thread(dlsym(dlopen(library, RTLD_NOW), "wait_in_library"));
}

static void hang(const char *library)
{
	pthread_mutex_lock(&held);
	start_thread(deadlock);
	start_thread(spin_for_ever);
	wait_in(library);
	while (!nr_spinning)
		usleep(1000);
}

static void mark(const char *name, long count)
{
	while (count--) {
		cw_region_push(name);
		cw_region_pop();
	}
}

static void descend(unsigned path, int depth);
BRANCH(left)
BRANCH(right)

static void descend(unsigned path, int depth)
{
	if (depth)
		(path & 1 ? left : right)(path >> 1, depth - 1);
	else
		spin_us(200);
}

static void *handle(void *path)
{
	cw_region_push("handler");
	descend((unsigned)(size_t)path, 30);
	cw_region_pop();
	return NULL;
}

/* Threads, processes and stacks that never repeat, as a server has. Rounds count from 1. */
static void churn(long nr_rounds)
{
	static unsigned round;
	pthread_t thread;

	while (nr_rounds--) {
		cw_counter("round", ++round);
		CHECK(!pthread_create(&thread, NULL, handle,
		                      (void *)(size_t)(round * 2654435761u)));
		pthread_join(thread, NULL);
		mark("tick", 100);
		if (round % 50)
			continue;

		pid_t child = fork();

		if (!child)
			_exit(0);
		CHECK(wait_for(child) == 0);
	}
}

static void *meet(void *unused)
{
	mark("member", 1);
	pthread_barrier_wait(&everyone);
	pthread_barrier_wait(&everyone);
	return NULL;
}

/* They stay until the process ends. */
static void crowd_of_threads(long count)
{
	pthread_attr_t small;
	pthread_t thread;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 64 << 10);
	pthread_barrier_init(&everyone, NULL, (unsigned)count + 1);
	while (count--)
		CHECK(!pthread_create(&thread, &small, meet, NULL));
	pthread_barrier_wait(&everyone);
}

static void crowd_of_processes(long count)
{
	int arrivals[2], life[2];
	char byte = 0;

	CHECK(!pipe(arrivals) && !pipe(life));
	for (long i = 0; i < count; i++) {
		pid_t child = fork();

		CHECK(child >= 0);
		if (child)
			continue;
		close(life[1]);
		mark("member", 1);
		_exit(write(arrivals[1], &byte, 1) != 1 || read(life[0], &byte, 1));
	}
	while (count--)
		CHECK(read(arrivals[0], &byte, 1) == 1);
}

static NOINLINE void obey(const char *verb, const char *word, long count)
{
	if (!strcmp(verb, "mark"))
		mark(word, count);
	else if (!strcmp(verb, "spin"))
		spin_us(1000 * count);
	else if (!strcmp(verb, "open"))
		cw_region_push(word);
	else if (!strcmp(verb, "close"))
		cw_region_pop();
	else if (!strcmp(verb, "pause"))
		cw_pause();
	else if (!strcmp(verb, "resume"))
		cw_resume();
	else if (!strcmp(verb, "hang"))
		hang(word);
	else if (!strcmp(verb, "wait"))
		wait_in(word);
	else if (!strcmp(verb, "churn"))
		churn(count);
	else if (!strcmp(verb, "threads"))
		crowd_of_threads(count);
	else if (!strcmp(verb, "processes"))
		crowd_of_processes(count);
	else
		CHECK(!strcmp(verb, "nothing"));
}

/* Lines are VERB [WORD [COUNT]]. `exec` starts it anew, and that one answers. */
int main(int argc, char **argv)
{
	char line[512], verb[32], word[400];

	setvbuf(stdin, NULL, _IONBF, 0);
	do {
		int end = 0;

		dprintf(STDOUT_FILENO, "ok\n");
		if (!fgets(line, sizeof(line), stdin))
			return 0;
		CHECK(sscanf(line, "%31s %n%399s %n", verb, &end, word, &end) >= 1);
		if (!strcmp(verb, "exec"))
			execv(argv[0], argv);
		obey(verb, word, strtol(line + end, NULL, 10));
	} while (1);
}
#endif
