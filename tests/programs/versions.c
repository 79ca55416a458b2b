/* Two phases whose CPU times are given. Usage: versions STEADY_MS CHANGING_MS [STATUS] */
#include <stdlib.h>

#include <causeway/causeway.h>

#include "common.h"

NOINLINE static void steady(long ms)
{
	spin_us(ms * 1000 + 1);
}

NOINLINE static void changing(long ms)
{
	spin_us(ms * 1000);
}

int main(int argc, char **argv)
{
	steady(strtol(argv[1], NULL, 10));
	cw_region_push("phase");
	changing(strtol(argv[2], NULL, 10));
	cw_region_pop();
	return argc > 3 ? (int)strtol(argv[3], NULL, 10) : 0;
}
