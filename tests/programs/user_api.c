/* A program that was written for rocprof-sys. With -DOMNITRACE, for the older names. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#ifdef OMNITRACE
#include <omnitrace/causal.h>
#include <omnitrace/types.h>
#define LOWER(name) omnitrace_##name
#define UPPER(name) OMNITRACE_##name
#else
#include <rocprofiler-systems/categories.h>
#include <rocprofiler-systems/causal.h>
#define LOWER(name) rocprofsys_##name
#define UPPER(name) ROCPROFSYS_##name
#endif

#define push LOWER(user_push_region)
#define pop LOWER(user_pop_region)
#define OWN __attribute__((noinline))

static volatile int sink;

OWN void leaf(void)
{
	for (int i = 0; i < 100; i++)
		sink += i;
}

OWN void branch(void)
{
	leaf();
	leaf();
	sink++;
}

OWN void never_called(void)
{
	sink--;
}

OWN void spin(int ms)
{
	struct timespec start, now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
	do {
		for (int i = 0; i < 20000; i++)
			sink += i;
		clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	} while ((now.tv_sec - start.tv_sec) * 1000 + (now.tv_nsec - start.tv_nsec) / 1000000 < ms);
}

static void *work(void *ms)
{
	push("worker");
	branch();
	if (ms)
		spin(*(int *)ms);
	pop("worker");
	return NULL;
}

static void run_thread(int *ms)
{
	pthread_t thread;

	pthread_create(&thread, NULL, work, ms);
	pthread_join(thread, NULL);
}

static void nest(void)
{
	push("outer");
	for (int i = 0; i < 3; i++) {
		UPPER(CAUSAL_BEGIN)("inner") usleep(2000);
		UPPER(CAUSAL_END)("inner") UPPER(CAUSAL_PROGRESS_NAMED)("step")
	}
	push("last");
	pop("last");
	pop("outer");
	run_thread(NULL);
}

static void annotate(void)
{
	int16_t small = -3;
	uint32_t large = 4000000000u;
	float real = 1.5f;
	size_t size = 77;
	LOWER(annotation_t)
	list[] = {
		{ "small", UPPER(I16), &small },   { "large", UPPER(U32), &large },
		{ "real", UPPER(FP32), &real },    { "text", UPPER(STRING), "words" },
		{ "absent", UPPER(STRING), NULL }, { "size", UPPER(SIZE_T), &size },
	};

	LOWER(user_push_annotated_region)("noted", list, 5);
	LOWER(user_pop_annotated_region)("noted", list + 5, 1);
}

static int refuse(const char *name)
{
	return 7;
}

static void print_codes(void)
{
	LOWER(user_callbacks_t) own = UPPER(USER_CALLBACKS_INIT), before, now;

	printf("%d ", push("a"));
	printf("%d ", pop("a"));
	own.progress = refuse;
	printf("%d ", LOWER(user_configure)(UPPER(USER_UNION_CONFIG), own, &before));
	printf("%d ", LOWER(user_progress)("p"));
	printf("%d ", LOWER(user_start_trace)());
	LOWER(user_configure)(UPPER(USER_INTERSECT_CONFIG), before, NULL);
	LOWER(user_get_callbacks)(&now);
	printf("%d ", !now.progress && now.push_region == before.push_region);
	LOWER(user_configure)(UPPER(USER_REPLACE_CONFIG), own, NULL);
	printf("%d ", push("a"));
	printf("%d ", LOWER(user_configure)(UPPER(USER_CONFIGURE_MODE_LAST), own, NULL));
	printf("%zu %s\n", sizeof(own), LOWER(user_error_string)(99));
}

/* Of five branches, two are traced. */
static void switch_tracing(void)
{
	LOWER(user_stop_thread_trace)();
	branch();
	run_thread(NULL);
	LOWER(user_stop_trace)();
	run_thread(NULL);
	branch();
	LOWER(user_start_trace)();
	branch();
}

static void cross(void)
{
	push("a");
	push("b");
	pop("a");
	pop("unknown");
	pop("b");
	push("c");
	pop("c");
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "nest";
	int ms = 100;

	printf("%d\n", getpid());
	fflush(stdout);
	if (!strcmp(mode, "fork") && fork())
		return wait(NULL) < 0;
	if (!strcmp(mode, "annotate"))
		annotate();
	else if (!strcmp(mode, "codes"))
		print_codes();
	else if (!strcmp(mode, "switch"))
		switch_tracing();
	else if (!strcmp(mode, "cross"))
		cross();
	else if (!strcmp(mode, "spin"))
		spin(2 * ms), run_thread(&ms), usleep(100000);
	else if (!strcmp(mode, "progress"))
		for (int i = 0; i < 500; i++)
			push("request"), spin(1), pop("request"), LOWER(user_progress)("done");
	else
		nest();
	if (!strcmp(mode, "crash"))
		abort();
	return argc > 2 ? (int)strtol(argv[2], NULL, 10) : 0;
}
