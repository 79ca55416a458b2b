/* Ways of calling and leaving functions. The argument picks one, which prints what it computes. */
#define _GNU_SOURCE
#include <causeway.h>
#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <immintrin.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <ucontext.h>

#include "../common.h"

#ifdef __clang__
#define OPAQUE NOINLINE
#else
#define OPAQUE __attribute__((noipa))
#endif

#define STACK_BYTES (64 << 10)

static volatile long sink;

OPAQUE long leaf(long x)
{
	sink = x;
	return x * 3 + 1;
}

OPAQUE long middle(long x)
{
	return leaf(leaf(x)) ^ 1;
}

OPAQUE long spin(long us)
{
	spin_us(us);
	return sink;
}

OPAQUE long odd(long n);

OPAQUE long even(long n)
{
	return n ? odd(n - 1) : sink;
}

OPAQUE long odd(long n)
{
	return n ? even(n - 1) : sink + 1;
}

OPAQUE long forward(long us)
{
	return spin(us + 1);
}

OPAQUE long pick(unsigned which, long x)
{
	switch (which) {
	case 0:
		return leaf(x);
	case 1:
		return middle(x);
	case 2:
		return x * x;
	case 3:
		return x / 7;
	case 4:
		return sink = x;
	default:
		return -x;
	}
}

static void tails(void)
{
	long sum = even(3000000) + forward(20000);

	for (unsigned i = 0; i < 600; i++)
		sum += pick(i % 6, i);
	printf("%ld\n", sum);
}

OPAQUE double blend(double a, double b, double c, double d, double e, double f, double g, double h)
{
	return a + b * c - d + e * f - g / h;
}

OPAQUE long double extended(long double x)
{
	return x * 1.0000001L;
}

OPAQUE __attribute__((target("avx"))) __m256d widen(__m256d a, __m256d b)
{
	return a * b + b;
}

static __attribute__((target("avx"))) double sum_wide(int rounds)
{
	__m256d all = { 1, 2, 3, 4 };

	while (rounds--)
		all = widen(all, (__m256d){ 0.5, 0.25, 0.125, 0.75 });
	return all[0] + all[1] + all[2] + all[3];
}

/* Enough calls to fill several blocks, so that the slow way is taken too. */
static void vectors(void)
{
	long double x = 1;
	double sum = 0;

	errno = EDOM;
	for (int i = 0; i < 50000; i++) {
		sum = blend(sum, i, 0.5, 3, 4, i, 6, 7);
		x = extended(x);
	}
	CHECK(errno == EDOM);
	printf("%a %La %a\n", sum, x, __builtin_cpu_supports("avx") ? sum_wide(50000) : 0);
}

static jmp_buf landing;

OPAQUE long fall(int depth)
{
	if (!depth)
		longjmp(landing, 1);
	return depth > 0 ? sink = fall(depth - 1) : 0;
}

static void jumps(void)
{
	for (volatile int round = 0; round < 100; round++)
		if (!setjmp(landing))
			fall(4);
	spin_us(100000);
	printf("%ld\n", middle(1));
}

static ucontext_t scheduler, tasks[3];

OPAQUE void yield(int task)
{
	CHECK(!swapcontext(&tasks[task], &scheduler));
	sink++;
}

OPAQUE void task_body(int task)
{
	for (int i = 0; i < 100; i++) {
		printf("%ld ", middle(task + i));
		yield(task);
	}
}

OPAQUE void *resume_all(void *unused)
{
	for (int i = 0; i < 3 * 50; i++)
		CHECK(!swapcontext(&scheduler, &tasks[i % 3]));
	spin_us(20000);
	return NULL;
}

/* On the heap, in static memory and inside a frame; and they move to another thread and back. */
static void coroutines(void)
{
	static char in_data[STACK_BYTES];
	char in_frame[STACK_BYTES], *stacks[] = { malloc(STACK_BYTES), in_data, in_frame };
	pthread_t thread;

	for (int i = 0; i < 3; i++) {
		getcontext(&tasks[i]);
		tasks[i].uc_stack = (stack_t){ .ss_sp = stacks[i], .ss_size = STACK_BYTES };
		tasks[i].uc_link = &scheduler;
		makecontext(&tasks[i], (void (*)(void))task_body, 1, i);
	}
	resume_all(NULL);
	CHECK(!pthread_create(&thread, NULL, resume_all, NULL) && !pthread_join(thread, NULL));
	for (int i = 0; i < 3; i++)
		CHECK(!swapcontext(&scheduler, &tasks[i]));
	memset(tasks, 0, sizeof(tasks));
	free(stacks[0]);
}

static sigjmp_buf escape;
static volatile long nr_signals;
static volatile int escapes;

OPAQUE long in_handler(long x)
{
	return sink = x + 1;
}

OPAQUE void on_alarm(int number)
{
	if (nr_signals == 300)
		return;
	nr_signals = in_handler(nr_signals);
	if (escapes)
		siglongjmp(escape, 1);
}

/* Most signals arrive inside the hooks. */
static void interrupt(int jumps_out)
{
	char stack[STACK_BYTES];
	struct itimerval timer = { { 0, 150 }, { 0, 150 } };

	escapes = jumps_out;
	sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) }, NULL);
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = on_alarm, .sa_flags = SA_ONSTACK },
	          NULL);
	if (!sigsetjmp(escape, 1))
		setitimer(ITIMER_REAL, &timer, NULL);
	while (nr_signals < 300)
		middle(1);
	signal(SIGALRM, SIG_IGN);
	sigaltstack(&(stack_t){ .ss_flags = SS_DISABLE }, NULL);
	spin(10);
	printf("%ld\n", nr_signals);
}

static void signals(void)
{
	interrupt(0);
}

static void escaping_signals(void)
{
	interrupt(1);
}

OPAQUE pid_t split(int how)
{
	pid_t child = how ? _Fork() : fork();

	sink = middle(child);
	return child;
}

OPAQUE int run_borrowed(void)
{
	pid_t child = vfork();

	if (!child)
		_exit((int)middle(0));
	return wait_for(child);
}

static void forks(void)
{
	for (int how = 0; how < 2; how++) {
		pid_t child = split(how);

		if (!child)
			_exit((int)middle(1));
		CHECK(wait_for(child) == 12);
	}
	printf("%d\n", run_borrowed());
	fflush(stdout);
	middle(2);
	raise(SIGKILL);
}

OPAQUE void clean_up(void *name)
{
	puts(name);
}

OPAQUE void *wait_for_ever(void *name)
{
	pthread_cleanup_push(clean_up, name);
	if (*(const char *)name == 'o')
		wait_for_ever("inner");
	pause();
	pthread_cleanup_pop(0);
	return NULL;
}

static void cancellation(void)
{
	pthread_t thread;

	CHECK(!pthread_create(&thread, NULL, wait_for_ever, "outer"));
	CHECK(!pthread_cancel(thread) && !pthread_join(thread, NULL));
}

OPAQUE long descend(long depth)
{
	return sink = depth ? descend(depth - 1) + 1 : spin(50000);
}

static void recursion(void)
{
	printf("%ld\n", descend(200000));
}

static void print_place(const void *address)
{
	Dl_info info;

	CHECK(dladdr(address, &info));
	printf("%s+%tx\n", strrchr(info.dli_fname, '/'),
	       (const char *)address - (char *)info.dli_fbase);
}

OPAQUE void *who_calls(void)
{
	sink++;
	return __builtin_return_address(0);
}

OPAQUE void *ask_who_calls(void)
{
	sink++;
	return who_calls();
}

OPAQUE void *find_next(const char *name)
{
	return dlsym(RTLD_NEXT, name);
}

OPAQUE int print_stack(int depth)
{
	void *frames[32];

	if (depth)
		return (int)(sink = print_stack(depth - 1));
	for (int i = 0, count = backtrace(frames, 32); i < count; i++)
		print_place(frames[i]);
	return 0;
}

OPAQUE void print_stack_in_handler(int number)
{
	sink = print_stack(0);
}

static void return_addresses(void)
{
	print_place(who_calls());
	print_place(ask_who_calls());
	print_place(find_next("puts"));
	print_stack(3);
	signal(SIGUSR1, print_stack_in_handler);
	raise(SIGUSR1);
}

OPAQUE long nap(void)
{
	return sink = usleep(100000);
}

OPAQUE long busy(void)
{
	long sum = spin(100000);

	for (int i = 0; i < 1000000; i++)
		sum += middle(i);
	return sum + nap();
}

static void stacks(void)
{
	printf("%ld\n", busy());
}

OPAQUE void open_region(void)
{
	cw_region_push("across");
	sink++;
}

OPAQUE void close_region(void)
{
	cw_region_pop();
	sink++;
}

static void regions(void)
{
	open_region();
	spin(20000);
	close_region();
	cw_pause();
	middle(1);
	cw_resume();
	middle(2);
}

int main(int argc, char **argv)
{
#define HABIT(name)         \
	{                   \
#name, name \
	}
	static const struct {
		const char *name;
		void (*run)(void);
	} habits[] = {
		HABIT(tails),   HABIT(vectors),          HABIT(jumps),   HABIT(coroutines),
		HABIT(signals), HABIT(escaping_signals), HABIT(forks),   HABIT(recursion),
		HABIT(stacks),  HABIT(return_addresses), HABIT(regions), HABIT(cancellation)
	};

	for (size_t i = 0; i < sizeof(habits) / sizeof(*habits); i++)
		if (!strcmp(argv[1], habits[i].name))
			habits[i].run();
	return 0;
}
