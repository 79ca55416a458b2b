/* Built with either generation of ROCTx. Prints the levels that it is told. */
#include <stdio.h>

#ifdef LEGACY
#include <roctracer/roctx.h>
#else
#include <rocprofiler-sdk-roctx/roctx.h>
#endif

int main(void)
{
	roctx_range_id_t range = roctxRangeStart("range");

	printf("%d ", roctxRangePush("outer"));
	printf("%d ", roctxRangePush("inner"));
	roctxMark("mark");
	roctxRangeStop(range);
	for (int i = 0; i < 3; i++)
		printf("%d ", roctxRangePop());
#ifndef LEGACY
	roctxProfilerPause(0);
	roctxRangePush("paused");
	roctxRangePop();
	roctxProfilerResume(0);
#endif
	return 0;
}
