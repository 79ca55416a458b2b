#include "sources/rocm/sdk.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>

#include "base/clock.h"

/* The clocks part only while the machine is suspended, which takes far longer than this. */
#define CLOCK_TOLERANCE_NS 100000
#define NR_CLOCK_TRIES 8

struct cw_sdk cw_sdk;

static bool is_abi_0;
static cw_sdk_handler *handlers[RP_MEMORY_COPY + 1];
static char *(*demangle)(const char *name, char *buffer, size_t *capacity, int *status);

const char *cw_sdk_find(const void *address, uint32_t version)
{
	Dl_info info;
	/* As a dependency of a Python extension, the SDK is outside the global scope. */
	void *library =
		dladdr(address, &info) ? dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;

	if (!library)
		library = RTLD_DEFAULT;
#define FIND(name, ...)                                                                     \
	if (!(cw_sdk.name = (__typeof__(cw_sdk.name))dlsym(library, "rocprofiler_" #name))) \
		return "rocprofiler_" #name;
	RP_FUNCTIONS(FIND, CW_SDK_TYPE)
	demangle = (__typeof__(demangle))dlsym(library, "__cxa_demangle");
	is_abi_0 = version < RP_VERSION_1;
	return NULL;
}

static void hear_1(struct rp_record_1 record, rp_user_data_t *slot, void *unused)
{
	int kept_errno = errno;

	handlers[record.kind](&record, slot);
	errno = kept_errno;
}

#define CONVERT(type, from)                                                                     \
	(type)                                                                                  \
	{                                                                                       \
		.context_id = (from).context_id, .thread_id = (from).thread_id,                 \
		.internal = (from).internal, .external = (from).external, .kind = (from).kind,  \
		.operation = (from).operation, .phase = (from).phase, .payload = (from).payload \
	}

static void hear_0(struct rp_record_0 record, rp_user_data_t *slot, void *unused)
{
	hear_1(CONVERT(struct rp_record_1, record), slot, NULL);
}

rp_status_t cw_sdk_subscribe(enum rp_kind kind, const rp_tracing_operation_t *operations,
                             size_t nr_operations, cw_sdk_handler *handler)
{
	handlers[kind] = handler;
	return cw_sdk.configure_callback_tracing_service(
		cw_sdk.context, kind, operations, nr_operations,
		is_abi_0 ? (__typeof__(&hear_1))(void (*)(void))hear_0 : hear_1, NULL);
}

struct visit {
	const struct rp_api_data *payload;
	cw_gpu_argument_visitor *visit;
	void *data;
	uintptr_t first_address;
};

static int visit_argument(rp_callback_tracing_kind_t kind, rp_tracing_operation_t operation,
                          uint32_t index, const void *address, int32_t indirection,
                          const char *type, const char *name, const char *text,
                          int32_t nr_dereferences, void *data)
{
	struct visit *visit = data;
	char *readable_type = demangle ? demangle(type, NULL, NULL, NULL) : NULL;

	/* The SDK points into a copy of the arguments that is gone, so only distances are of use.
	 */
	if (!index)
		visit->first_address = (uintptr_t)address;

	struct cw_gpu_argument argument = { sizeof(argument), name,
		                            readable_type ? readable_type : type, text,
		                            (const char *)visit->payload->args +
		                                    ((uintptr_t)address - visit->first_address) };
	int stop = visit->visit(&argument, visit->data);

	free(readable_type);
	return stop;
}

void cw_sdk_visit_arguments(const cw_sdk_record *record, cw_gpu_argument_visitor *visit, void *data)
{
	typedef rp_status_t iterate_0(struct rp_record_0, __typeof__(&visit_argument), int32_t,
	                              void *);
	__auto_type iterate = cw_sdk.iterate_callback_tracing_kind_operation_args;
	struct visit state = { record->payload, visit, data };

	/* No pointer is followed: the program may have passed a bad one. */
	if (is_abi_0)
		((iterate_0 *)(void (*)(void))iterate)(CONVERT(struct rp_record_0, *record),
		                                       visit_argument, 0, &state);
	else
		iterate(*record, visit_argument, 0, &state);
}

/* The closest of several tries; exactly 0 where that cannot be told from it. */
static int64_t measure_clock_offset_ns(void)
{
	uint64_t best_gap_ns = UINT64_MAX;
	int64_t offset_ns = 0;

	for (int i = 0; i < NR_CLOCK_TRIES; i++) {
		uint64_t before_ns = cw_monotonic_ns(), boot_ns = cw_clock_ns(CLOCK_BOOTTIME);
		uint64_t gap_ns = cw_monotonic_ns() - before_ns;

		if (boot_ns - before_ns <= gap_ns)
			return 0;
		if (gap_ns < best_gap_ns) {
			best_gap_ns = gap_ns;
			offset_ns = (int64_t)(boot_ns - before_ns - gap_ns / 2);
		}
	}
	return offset_ns;
}

int64_t cw_sdk_clock_offset_ns(void)
{
	/* Kept while it holds, or operations that abut would come to overlap. */
	static _Atomic int64_t known_ns;
	static _Atomic bool is_known;
	int64_t seen_ns = (int64_t)(cw_clock_ns(CLOCK_BOOTTIME) - cw_monotonic_ns());

	if (is_known && llabs(seen_ns - known_ns) < CLOCK_TOLERANCE_NS)
		return known_ns;
	seen_ns = measure_clock_offset_ns();
	if (!is_known || llabs(seen_ns - known_ns) >= CLOCK_TOLERANCE_NS)
		known_ns = seen_ns;
	is_known = true;
	return known_ns;
}
