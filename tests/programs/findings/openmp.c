/* openmp CASE [fixed]: a way to keep a team of two waiting, or its twin without. */
#include <string.h>

#include "../common.h"

static int is_fixed;

/* Sleeping stands for work, since it takes as long on a busy machine. */
static NOINLINE void uneven(void)
{
#pragma omp parallel for num_threads(2) schedule(static) /* line: uneven */
	for (int i = 0; i < 2; i++)
		usleep(is_fixed ? 200000 : i ? 350000 : 50000);
}

static NOINLINE void exclusive(void)
{
#pragma omp parallel for num_threads(2) schedule(static)
	for (int i = 0; i < 8; i++) {
		usleep(is_fixed ? 50000 : 0);
#pragma omp critical
		usleep(is_fixed ? 0 : 50000);
	}
}

static NOINLINE void prepare(void)
{
	spin_us(5000);
}

/* Its serial pieces are each too short to see on a timeline. */
static NOINLINE void alternate(void)
{
	for (int i = 0; i < 30; i++) {
		if (!is_fixed)
			prepare();
#pragma omp parallel num_threads(2)
		spin_us(is_fixed ? 5000 : 2500);
	}
}

int main(int count, char **words)
{
	is_fixed = count > 2;
	if (!strcmp(words[1], "uneven"))
		uneven();
	else if (!strcmp(words[1], "exclusive"))
		exclusive();
	else
		alternate();
	return 0;
}
