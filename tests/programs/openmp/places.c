/* Prints the number of places that threads may be bound to. */
#include <omp.h>
#include <stdio.h>

int main(void)
{
	return printf("%d\n", omp_get_num_places()) < 0;
}
