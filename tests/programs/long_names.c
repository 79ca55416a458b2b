/* Regions whose names compress a thousandfold. Usage: long_names COUNT */
#include <stdio.h>
#include <stdlib.h>

#include <causeway/causeway.h>

int main(int argc, char **argv)
{
	static char name[16000];

	for (long left = strtol(argv[1], NULL, 10); left; left--) {
		snprintf(name, sizeof(name), "%15000ld", left);
		cw_region_push(name);
		cw_region_pop();
	}
	return 0;
}
