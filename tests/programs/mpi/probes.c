/* Looks for MPI as libraries do that can work without it. With an argument, loads that and uses it.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>

extern int MPI_Init(int *, char ***) __attribute__((weak));
extern int PMPI_Send(void) __attribute__((weak));

int main(int argc, char **argv)
{
	if (MPI_Init || PMPI_Send || dlsym(RTLD_DEFAULT, "MPI_Finalize"))
		return 1;
	if (argc < 2)
		return 0;

	void *library = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
	int (*init)(int *, char ***) = dlsym(library, "MPI_Init");
	int (*finalize)(void) = dlsym(library, "MPI_Finalize");

	return init(NULL, NULL) || finalize();
}
