/*
 * Stands in for HIP, and for HSA, hiprtc, ROCTx and rocprofiler-register along with it. Pointers
 * and handles are plain numbers, and a dim3 is one number. A module's image is the symbol of its
 * one kernel; modules, kernels and graphs share their numbers. HIP_DOUBLE_GPUS lists the GPUs in
 * HIP's order, as "20".
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "rocm.h"

#define TRACE(result, work, ...)                                                              \
	void *call = hooks.enter ? hooks.enter(__func__, (uint64_t[]){ __VA_ARGS__ }) : NULL; \
	work;                                                                                 \
	return finish(call, result)
#define ADDRESS(pointer) ((uint64_t)(uintptr_t)(pointer))

enum { FILL_KERNEL = 1, COPY_KERNEL, NR_HSA_QUEUES = 2, HSA_QUEUE_BYTES = 64 };
enum { OUT_OF_MEMORY = 2, INVALID_DEVICE = 101, HOST_TO_DEVICE = 1, DEVICE_TO_HOST };

typedef uint64_t u64;

static struct hooks hooks;
static char *symbols[64];
static _Atomic u64 nr_kernels = COPY_KERNEL, nr_handles;
static _Thread_local u64 device;
static _Thread_local const struct dispatch *packet;

static u64 finish(void *call, u64 result)
{
	if (call)
		hooks.leave(call, result);
	return result;
}

/* As rocprofiler-register does, which gives up if a tool is named and the SDK is missing. */
static void announce(const char *name)
{
	const char *other = getenv("ROCPROFILER_REGISTER_LIBRARY");
	static int (*set_table)(const char *, u64, u64, void **, u64);

	if (!other && !getenv("ROCP_TOOL_LIBRARIES"))
		return;
	if (!set_table)
		set_table = dlsym(
			dlopen(other ? other : "librocprofiler-sdk.so", RTLD_GLOBAL | RTLD_LAZY),
			"rocprofiler_set_api_table");
	if (!set_table || set_table(name, 1, 0, (void *[]){ &hooks }, 1))
		abort();
}

u64 __hipRegisterFatBinary(u64 data)
{
	TRACE(0xfa7, , data);
}

__attribute__((constructor)) static void load(void)
{
	announce("hip_compiler");
	__hipRegisterFatBinary(0);
}

static const char *gpus(void)
{
	const char *list = getenv("HIP_DOUBLE_GPUS");

	return list ? list : "012";
}

static u64 agent_of(u64 number)
{
	return FIRST_GPU_AGENT + (u64)(gpus()[number] - '0');
}

static void start_hsa(void)
{
	announce("hsa");
	if (hooks.code) {
		hooks.code(FILL_KERNEL, agent_of(0), "__amd_rocclr_fillBufferAligned", 1);
		hooks.code(COPY_KERNEL, agent_of(0), "__amd_rocclr_copyBuffer", 1);
	}
}

static void start(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, start_hsa);
}

/* A stream's handle holds its device. */
static u64 new_handle(void)
{
	start();
	return ++nr_handles << 8 | device;
}

static u64 agent_of_stream(u64 stream)
{
	return agent_of(stream >> 8 ? stream & 0xff : device);
}

u64 hsa_signal_wait_scacquire(u64 signal)
{
	TRACE(7, start(), signal, 0, 0);
}

u64 hsa_signal_store_screlease(u64 signal)
{
	TRACE(0, if (packet && hooks.dispatch) hooks.dispatch(packet), signal, 0);
}

u64 hsa_amd_memory_async_copy(u64 to, u64 from, u64 bytes)
{
	start();
	TRACE(0, if (hooks.copy) hooks.copy(to, from, bytes), 0, to, 0, from, bytes);
}

static void submit(struct dispatch dispatch, u64 stream)
{
	const char *symbol = symbols[dispatch.kernel];

	start();
	dispatch.agent = agent_of_stream(stream);
	dispatch.queue =
		(dispatch.agent * NR_HSA_QUEUES + (stream >> 8) % NR_HSA_QUEUES) * HSA_QUEUE_BYTES;
	dispatch.is_untimed = symbol && !strcmp(symbol, "untimed");
	packet = &dispatch;
	hsa_signal_store_screlease(1);
	packet = NULL;
}

/* A kernel of `threads` in blocks of 64, as a program without HIP would run it. */
void double_dispatch(u64 kernel, u64 threads, u64 stream)
{
	submit((struct dispatch){ .kernel = kernel,
	                          .threads = { threads, 1, 1 },
	                          .block = { 64, 1, 1 } },
	       stream);
}

void double_drain(void)
{
	hooks.drain();
}

/* Uploads and downloads use a copy engine, in pieces of 1 MiB; the rest use a kernel. */
static void copy(u64 bytes, u64 kind, u64 stream)
{
	u64 gpu = agent_of_stream(stream), piece;

	if (kind != HOST_TO_DEVICE && kind != DEVICE_TO_HOST) {
		double_dispatch(COPY_KERNEL, 64, stream);
		return;
	}
	for (; (piece = bytes < 1 << 20 ? bytes : 1 << 20); bytes -= piece)
		hsa_amd_memory_async_copy(kind == HOST_TO_DEVICE ? gpu : CPU_AGENT,
		                          kind == HOST_TO_DEVICE ? CPU_AGENT : gpu, piece);
}

/* An odd size takes a second kernel. */
static void fill(u64 bytes, u64 stream)
{
	for (u64 i = 0; i <= bytes % 2; i++)
		double_dispatch(FILL_KERNEL, 64, stream);
}

static void run_graph(u64 kernel, u64 stream)
{
	fill(0, stream);
	double_dispatch(kernel, 64, stream);
	double_dispatch(kernel, 64, stream);
}

static u64 load_module(const char *image)
{
	u64 id = ++nr_kernels;

	start();
	symbols[id] = strdup(image);
	if (hooks.code)
		hooks.code(id, agent_of(device), image, 1);
	return id;
}

u64 hipModuleLoadData(u64 *module, const char *image)
{
	TRACE(0, *module = load_module(image), ADDRESS(module), ADDRESS(image));
}
u64 hipModuleUnload(u64 module)
{
	TRACE(0, hooks.code(module, agent_of(device), symbols[module], 0), module);
}
u64 hipModuleGetFunction(u64 *kernel, u64 module, const char *name)
{
	TRACE(strcmp(symbols[module], name) ? 500 : 0, *kernel = module, ADDRESS(kernel), module,
	      ADDRESS(name));
}

u64 hipModuleLaunchKernel(u64 kernel, uint32_t x, uint32_t y, uint32_t z, uint32_t block_x,
                          uint32_t block_y, uint32_t block_z, uint32_t shared_bytes, u64 stream)
{
	struct dispatch dispatch = { .kernel = kernel,
		                     .threads = { x * block_x, y * block_y, z * block_z },
		                     .block = { block_x, block_y, block_z },
		                     .shared_bytes = shared_bytes };

	TRACE(0, submit(dispatch, stream), kernel, x, y, z, block_x, block_y, block_z, shared_bytes,
	      stream);
}

u64 hipLaunchKernel(u64 kernel, u64 stream)
{
	TRACE(0, double_dispatch(kernel, 64, stream), kernel, 1, 64, 0, 0, stream);
}
u64 hipLaunchKernel_spt(u64 kernel, u64 stream)
{
	TRACE(0, double_dispatch(kernel, 64, stream), kernel, 1, 64, 0, 0, stream);
}
u64 hipLaunchKernelExC(const u64 *config, u64 kernel)
{
	TRACE(0, double_dispatch(kernel, 64, config[4]), ADDRESS(config), kernel, 0);
}
u64 hipLaunchByPtr(u64 kernel)
{
	TRACE(0, double_dispatch(kernel, 64, 0), kernel);
}
u64 hipGraphLaunch(u64 graph, u64 stream)
{
	TRACE(0, run_graph(graph, stream), graph, stream);
}
u64 hipMemcpy(u64 bytes, u64 kind)
{
	TRACE(0, (copy(bytes, kind, 0), hsa_signal_wait_scacquire(1)), 1, 2, bytes, kind);
}
u64 hipMemcpyAsync(u64 bytes, u64 kind, u64 stream)
{
	TRACE(0, copy(bytes, kind, stream), 1, 2, bytes, kind, stream);
}
u64 hipMemcpyPeer(u64 to, u64 from, u64 bytes)
{
	TRACE(0, hsa_amd_memory_async_copy(agent_of(to), agent_of(from), bytes), 1, to, 2, from,
	      bytes);
}
u64 hipMemsetAsync(u64 bytes, u64 stream)
{
	TRACE(0, fill(bytes, stream), 1, 0, bytes, stream);
}
u64 hipMemsetD32(u64 count)
{
	TRACE(0, fill(4 * count, 0), 1, 0, count);
}

u64 hipMalloc(u64 *memory, u64 bytes)
{
	TRACE(bytes >> 40 ? OUT_OF_MEMORY : 0, *memory = new_handle(), ADDRESS(memory), bytes);
}
u64 hipHostMalloc(u64 *memory, u64 bytes)
{
	TRACE(0, *memory = new_handle(), ADDRESS(memory), bytes, 0);
}
u64 hipMallocAsync(u64 *memory, u64 bytes, u64 stream)
{
	TRACE(0, *memory = new_handle(), ADDRESS(memory), bytes, stream);
}
u64 hipMallocPitch(u64 *memory, u64 width, u64 height)
{
	u64 pitch = 0;

	TRACE(0, (*memory = new_handle(), pitch = (width + 255) / 256 * 256), ADDRESS(memory),
	      ADDRESS(&pitch), width, height);
}
u64 hipFree(u64 memory)
{
	TRACE(0, , memory);
}
u64 hipFreeAsync(u64 memory, u64 stream)
{
	TRACE(0, , memory, stream);
}

u64 hipGetDeviceCount(int *count)
{
	TRACE(0, *count = (int)strlen(gpus()), ADDRESS(count));
}
u64 hipGetErrorString(u64 status)
{
	TRACE(ADDRESS("made-up error"), , status);
}
u64 hipSetDevice(u64 number)
{
	TRACE(device == number ? 0 : INVALID_DEVICE, if (number < strlen(gpus())) device = number,
	      number);
}
u64 hipStreamCreateWithFlags(u64 *stream, u64 flags)
{
	TRACE(0, *stream = new_handle(), ADDRESS(stream), flags);
}
u64 hipStreamDestroy(u64 stream)
{
	TRACE(0, , stream);
}
u64 hipDeviceSynchronize(void)
{
	TRACE(0, hsa_signal_wait_scacquire(1), 0);
}
u64 hipStreamSynchronize(u64 stream)
{
	TRACE(0, hsa_signal_wait_scacquire(1), stream);
}
u64 hipStreamWaitEvent(u64 stream, u64 event)
{
	TRACE(0, , stream, event, 0);
}
u64 hipEventRecord(u64 event, u64 stream)
{
	TRACE(0, , event, stream);
}
u64 hipEventSynchronize(u64 event)
{
	TRACE(0, hsa_signal_wait_scacquire(1), event);
}
u64 hipEventDestroy(u64 event)
{
	TRACE(0, , event);
}

u64 roctxMarkA(u64 text)
{
	TRACE(0, , text);
}
u64 roctxRangePushA(u64 text)
{
	TRACE(0, , text);
}
u64 roctxRangePop(void)
{
	TRACE(0, , 0);
}
u64 roctxRangeStartA(u64 text)
{
	static _Atomic u64 nr_ranges;

	TRACE(++nr_ranges, , text);
}
u64 roctxRangeStop(u64 range)
{
	TRACE(0, , range);
}
u64 roctxProfilerPause(u64 thread)
{
	TRACE(0, , thread);
}
u64 roctxProfilerResume(u64 thread)
{
	TRACE(0, , thread);
}
u64 roctxNameOsThread(u64 name)
{
	TRACE(0, , name);
}

/* hiprtc: a program is the name of the kernel in its source. */

int hiprtcCreateProgram(char **program, const char *source)
{
	const char *name = strstr(source, "__global__ void ") + strlen("__global__ void ");

	*program = strndup(name, strcspn(name, "("));
	return 0;
}

int hiprtcCompileProgram(const char *program)
{
	return 0;
}
const char *hiprtcGetErrorString(int status)
{
	return "made-up error";
}

int hiprtcGetCodeSize(const char *program, size_t *size)
{
	*size = strlen(program) + 1;
	return 0;
}

int hiprtcGetCode(const char *program, char *code)
{
	memcpy(code, program, strlen(program) + 1);
	return 0;
}

int hiprtcDestroyProgram(char **program)
{
	free(*program);
	return 0;
}
