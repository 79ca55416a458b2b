/* Threads that allocate, and a fork among them. With an argument it also has a bug for each
 * sanitizer. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../common.h"

enum { NR_THREADS = 3 };

static int unguarded;

NOINLINE static void *churn(void *has_bugs)
{
	for (size_t i = 0; i < 200000; i++) {
		char *volatile block = malloc(16 + i % 3000);

		memset(block, 1, 16 + i % 3000);
		free(block);
	}
	spin_us(50000);
	if (has_bugs)
		unguarded++;
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t threads[NR_THREADS];
	int status;

	for (int i = 0; i < NR_THREADS; i++)
		CHECK(pthread_create(&threads[i], NULL, churn, argv[1]) == 0);
	if (!fork())
		execlp("true", "true", NULL);
	CHECK(wait(&status) > 0 && status == 0);
	for (int i = 0; i < NR_THREADS; i++)
		CHECK(pthread_join(threads[i], NULL) == 0);

	volatile char *volatile block = malloc(8);

	block[6 + argc] = (char)unguarded;
	free((void *)block);
	puts("done");
	return 0;
}
