/* A program's own OMPT tool, which counts regions. With -DDECLINE it does not want them. */
#include <omp-tools.h>
#include <stdio.h>

static int nr_regions;

static void on_region(void)
{
	nr_regions++;
}

static int initialize(ompt_function_lookup_t lookup, int device, ompt_data_t *data)
{
	((ompt_set_callback_t)lookup("ompt_set_callback"))(ompt_callback_parallel_begin, on_region);
	return 1;
}

static void finalize(ompt_data_t *data)
{
	printf("the tool saw %d regions\n", nr_regions);
}

ompt_start_tool_result_t *ompt_start_tool(unsigned version, const char *runtime)
{
	static ompt_start_tool_result_t result = { initialize, finalize };

	puts("the tool was asked");
#ifdef DECLINE
	return NULL;
#endif
	return &result;
}
