/* Stands in for the older libroctx64.so.4, which reports to one tracer and not to the SDK. */
#include <stddef.h>
#include <stdint.h>

struct data {
	const char *message;
	uint64_t id;
};

static int (*tracer)(int domain, uint32_t operation, void *data);

static uint64_t report(uint32_t operation, const char *message, uint64_t id)
{
	if (tracer)
		tracer(6, operation, &(struct data){ message, id });
	return id;
}

void roctxRegisterTracerCallback(__typeof__(tracer) function)
{
	tracer = function;
}
void roctxMarkA(const char *message)
{
	report(0, message, 0);
}
void roctxRangePushA(const char *message)
{
	report(1, message, 0);
}
void roctxRangePop(void)
{
	report(2, NULL, 0);
}
uint64_t roctxRangeStartA(const char *message)
{
	static uint64_t nr_ranges;

	return report(3, message, ++nr_ranges);
}
void roctxRangeStop(uint64_t id)
{
	report(4, NULL, id);
}
