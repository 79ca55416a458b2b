/* A parallel region as GCC compiled it before version 4.9. */
#include <stdio.h>

void GOMP_parallel_start(void (*body)(void *), void *data, unsigned threads);
void GOMP_parallel_end(void);

static void body(void *total)
{
	__atomic_fetch_add((int *)total, 1, __ATOMIC_RELAXED);
}

int main(void)
{
	int total = 0;

	for (int i = 0; i < 10; i++) {
		GOMP_parallel_start(body, &total, 3);
		body(&total);
		GOMP_parallel_end();
	}
	return printf("%d\n", total) < 0;
}
