/* A Kokkos tool of the user's own. */
#include <stdio.h>

void kokkosp_finalize_library(void)
{
	puts("own tool");
}
