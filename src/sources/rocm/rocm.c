/* The AMD back end: a tool that rocprofiler-sdk loads, since ROCP_TOOL_LIBRARIES names it. */
#include <stdatomic.h>
#include <unistd.h>

#include "sources/rocm/agents.h"
#include "sources/rocm/calls.h"
#include "sources/rocm/code.h"
#include "sources/rocm/operations.h"
#include "sources/rocm/roctx.h"

static void finish(void);

static const struct cw_device_backend backend = { .id = CW_GPU_ROCM, .finish = finish };

static pid_t configured_pid;
static _Atomic bool is_awake;
/* A child of a process that has used ROCm cannot use it, and has none of its threads. */
static bool is_orphaned;

static void after_fork(void)
{
	is_orphaned = is_awake;
}

/*
 * The SDK starts when HIP is loaded. The program may yet choose its GPUs, load ROCTx, or fork
 * workers that each use a GPU. So this waits for the first sign of use.
 */
static void wake(void)
{
	/* Recursive, since a tool that hears of an agent may call HIP. */
	static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
	static bool is_waking;

	/* Outside our lock, which a library's constructor may want while it holds the loader's. */
	cw_roctx_attach_legacy();
	pthread_mutex_lock(&lock);
	if (!is_waking) {
		is_waking = true;
		if (getpid() != configured_pid)
			cw_device_add_backend(&backend);
		cw_rocm_agents_define();
		is_awake = true;
	}
	pthread_mutex_unlock(&lock);
}

static void hear(const cw_sdk_record *record, rp_user_data_t *slot)
{
	if (is_orphaned)
		return;
	/* The compiler's calls come from constructors. */
	if (cw_unlikely(!is_awake) && record->kind != RP_HIP_COMPILER_API)
		wake();
	if (record->kind <= RP_HIP_COMPILER_API)
		cw_rocm_hear_call(record, slot);
	else if (record->kind == RP_CODE_OBJECT)
		cw_rocm_hear_code(record, slot);
	else
		cw_rocm_hear_operation(record, slot);
}

/* Called twice at exit, by the SDK and by the device library, in either order. */
static void finish(void)
{
	if (!is_orphaned)
		cw_rocm_operations_finish();
}

static void finalize(void *unused)
{
	finish();
}

/* One service that is refused leaves the others running. */
static void check(rp_status_t status, const char *what)
{
	if (status)
		cw_device_problem(true, "rocprofiler-sdk would not trace %s (status %u)", what,
		                  status);
}

static int initialize(void (*finalize_early)(void), void *unused)
{
	rp_status_t status = cw_sdk.create_context(&cw_sdk.context);

	configured_pid = getpid();
	pthread_atfork(NULL, NULL, after_fork);
	cw_device_add_backend(&backend);
	if (!status) {
		for (enum rp_kind kind = RP_HSA_CORE_API; kind <= RP_HIP_COMPILER_API; kind++)
			check(cw_rocm_functions_subscribe(kind, hear),
			      kind < RP_HIP_RUNTIME_API ? "HSA's calls" : "HIP's calls");
		check(cw_sdk_subscribe(RP_CODE_OBJECT, NULL, 0, hear), "the names of kernels");
		check(cw_rocm_operations_subscribe(hear), "kernels and copies");
		check(cw_roctx_subscribe(), "ROCTx");
		cw_roctx_attach_legacy();
		status = cw_sdk.start_context(cw_sdk.context);
	}
	check(status, "anything");
	return status ? -1 : 0;
}

CW_EXPORT struct rp_tool_configure_result *
rocprofiler_configure(uint32_t version, const char *version_text, uint32_t priority, void *client);

struct rp_tool_configure_result *rocprofiler_configure(uint32_t version, const char *version_text,
                                                       uint32_t priority, void *client)
{
	static struct rp_tool_configure_result result = { sizeof(result), initialize, finalize };

	if (!cw_device_start())
		return NULL;
	if (version < RP_FIRST_VERSION || version >= RP_VERSION_2) {
		cw_device_problem(true,
		                  "GPU work was not recorded: this is rocprofiler-sdk %u.%u, and "
		                  "Causeway knows 0.4 to 1.x",
		                  version / 10000, version / 100 % 100);
		return NULL;
	}

	const char *missing = cw_sdk_find(__builtin_return_address(0), version);

	if (missing) {
		cw_device_problem(true, "GPU work was not recorded: rocprofiler-sdk lacks %s()",
		                  missing);
		return NULL;
	}
	if (version < RP_VERSION_1)
		((struct rp_client_id_0 *)client)->name = "Causeway";
	else
		((struct rp_client_id_1 *)client)->name = "Causeway";
	return &result;
}
