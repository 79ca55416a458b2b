/* Each OpenMP construct a known number of times. Usage: constructs CASE... */
#include <causeway.h>
#include <omp.h>
#include <stdio.h>
#include <string.h>

#define CASE __attribute__((noinline)) void
#define THREADS 3
#define ROUNDS 20

static long total;

static void count(long amount)
{
	__atomic_fetch_add(&total, amount, __ATOMIC_RELAXED);
}

/* It shares no variable, so the compiler enters the runtime by a tail call. */
CASE one_region(void)
{
#pragma omp parallel num_threads(THREADS)
	count(1);
}

CASE regions(void)
{
	for (int i = 0; i < ROUNDS; i++)
		one_region();
}

CASE orphan(void)
{
	count(1);
#pragma omp barrier
}

CASE barriers(void)
{
#pragma omp parallel num_threads(THREADS)
	for (int i = 0; i < ROUNDS; i++) {
		orphan();
#pragma omp barrier
	}
}

CASE sharing(void)
{
#pragma omp parallel num_threads(THREADS)
	{
#pragma omp for schedule(dynamic)
		for (int i = 0; i < 100; i++)
			count(i);
#pragma omp sections
		{
#pragma omp section
			count(1);
#pragma omp section
			count(2);
		}
#pragma omp single
		count(3);
		count(4);
	}
}

CASE combined(void)
{
#pragma omp parallel for schedule(dynamic, 3) num_threads(THREADS)
	for (int i = 0; i < 100; i++)
		count(i);
#pragma omp parallel sections num_threads(THREADS)
	{
#pragma omp section
		count(1);
#pragma omp section
		count(2);
	}
}

CASE nested(void)
{
	omp_set_max_active_levels(2);
#pragma omp parallel num_threads(2)
#pragma omp parallel num_threads(THREADS)
	count(1);
}

CASE serial(void)
{
	for (int i = 0; i < ROUNDS; i++) {
#pragma omp parallel if (total < 0)
		count(i);
	}
}

static long fibonacci(int n)
{
	long a, b;

	if (n < 2)
		return n;
#pragma omp task shared(a)
	a = fibonacci(n - 1);
#pragma omp task shared(b) if (n > 4)
	b = fibonacci(n - 2);
#pragma omp taskwait
	return a + b;
}

CASE tasks(void)
{
#pragma omp parallel num_threads(THREADS)
#pragma omp single
	count(fibonacci(10));
}

static void untied_tasks(void)
{
	for (int i = 0; i < ROUNDS; i++) {
#pragma omp task untied
		{
#pragma omp taskgroup
			{
#pragma omp task
				count(1);
#pragma omp taskyield
			}
			count(2);
		}
	}
}

CASE untied(void)
{
#pragma omp parallel num_threads(THREADS)
#pragma omp single
	untied_tasks();
	untied_tasks();
}

CASE dependent(void)
{
	long chain = 1;

#pragma omp parallel num_threads(THREADS)
#pragma omp single
	for (int i = 0; i < ROUNDS; i++) {
#pragma omp task depend(inout : chain)
		chain = chain * 3 % 1000 + i;
	}
	count(chain);
}

CASE taskloop(void)
{
	long sum = 0;

#pragma omp parallel num_threads(THREADS)
#pragma omp single
#pragma omp taskloop num_tasks(8) reduction(+ : sum)
	for (int i = 0; i < 80; i++)
		sum += i;
#pragma omp parallel num_threads(THREADS) reduction(task, + : sum)
#pragma omp task in_reduction(+ : sum)
	sum++;
	count(sum);
}

CASE detached(void)
{
#pragma omp parallel num_threads(THREADS)
#pragma omp single
	{
		omp_event_handle_t event = 0;

#pragma omp task detach(event)
		count(1);
		omp_fulfill_event(event);
#pragma omp taskwait
	}
}

CASE locks(void)
{
	omp_lock_t first, second;
	omp_nest_lock_t again;

	omp_init_lock(&first);
	omp_init_lock(&second);
	omp_init_nest_lock(&again);
#pragma omp parallel num_threads(THREADS)
	for (int i = 0; i < ROUNDS; i++) {
#pragma omp critical
		count(1);
#pragma omp critical(named)
		count(1);
		omp_set_lock(&first);
		omp_set_lock(&second);
		omp_unset_lock(&first);
		omp_unset_lock(&second);
		omp_set_nest_lock(&again);
		omp_set_nest_lock(&again);
		omp_unset_nest_lock(&again);
		omp_unset_nest_lock(&again);
	}
}

CASE failed_test(void)
{
	omp_lock_t lock;

	omp_init_lock(&lock);
	omp_set_lock(&lock);
#pragma omp parallel num_threads(THREADS)
	count(omp_get_thread_num() && omp_test_lock(&lock));
	omp_unset_lock(&lock);
}

CASE league(void)
{
#pragma omp teams num_teams(2)
	count(1);
}

/* A region of the user's that begins in one construct and ends in another. */
CASE phases(void)
{
#pragma omp parallel num_threads(THREADS)
	{
#pragma omp master
		cw_region_push("phase");
#pragma omp barrier
#pragma omp master
		cw_region_pop();
	}
}

int main(int argc, char **argv)
{
#define ENTRY(name)         \
	{                   \
#name, name \
	}
	static const struct {
		const char *name;
		void (*run)(void);
	} cases[] = { ENTRY(regions),     ENTRY(barriers), ENTRY(sharing),  ENTRY(combined),
		      ENTRY(nested),      ENTRY(serial),   ENTRY(tasks),    ENTRY(untied),
		      ENTRY(dependent),   ENTRY(taskloop), ENTRY(detached), ENTRY(locks),
		      ENTRY(failed_test), ENTRY(league),   ENTRY(phases) };

	for (int i = 1; i < argc; i++)
		for (size_t j = 0; j < sizeof(cases) / sizeof(*cases); j++)
			if (!strcmp(argv[i], cases[j].name))
				cases[j].run();
	printf("%ld\n", total);
	return 0;
}
