// Programs in which any one part can really be made faster, to check predictions against.
//
//   ./whatif_truth SCENARIO PART PERCENT
//
// The scenario runs as it is, in a region "before", and with the part made faster, in "after".
// The two take turns, so that a machine whose speed drifts treats them alike.
#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

#include <causeway/causeway.h>

constexpr size_t kCopyBytes = 16 << 20;
constexpr int kTurns = 9;

static const char *faster_part = "";
static double faster_percent;
static cudaStream_t a, b;
static cudaEvent_t events[4];
static float *sink;
static char *pinned, *buffers[2];

static long amount(const char *part, long whole)
{
	return strcmp(part, faster_part) ? whole : long(double(whole) * (1 - faster_percent / 100));
}

// A chain of dependent multiplications: about 2 ns each, and one block leaves room for others.
#define KERNEL(name)                                  \
	__global__ void name(float *out, long rounds) \
	{                                             \
		float x = out[0];                     \
		while (rounds--)                      \
			x = x * 0.999f + 0.001f;      \
		out[1] = x;                           \
	}
#define LAUNCH(name, stream, rounds) name<<<1, 32, 0, stream>>>(sink, amount(#name, rounds))

KERNEL(heavy)
KERNEL(light)
KERNEL(tiny)
KERNEL(chain)
KERNEL(large)
KERNEL(process)

static inline __attribute__((always_inline)) void compute(long rounds)
{
	for (unsigned long x = 1; rounds--; x = x * x + 1)
		asm volatile("" : "+r"(x));
}

static __attribute__((noinline)) void assemble()
{
	compute(amount("assemble", 400000));
}

// The host runs ahead until the driver's queue is full.
static void gpu_bound(int)
{
	LAUNCH(heavy, a, 60000);
	LAUNCH(light, a, 20000);
}

static void launch_bound(int step)
{
	cw_region_push("prepare");
	compute(amount("prepare", 40000));
	cw_region_pop();
	for (int i = 0; i < 5; i++)
		LAUNCH(tiny, a, 1000);
	if (step % 10 == 9)
		cudaStreamSynchronize(a);
}

// The largest kernel is off the critical path, until the chain beside it gets shorter.
static void two_streams(int)
{
	LAUNCH(large, b, 240000);
	cudaEventRecord(events[0], b);
	for (int i = 0; i < 4; i++)
		LAUNCH(chain, a, 90000);
	cudaStreamWaitEvent(a, events[0]);
	LAUNCH(light, a, 20000);
	cudaStreamSynchronize(a);
}

// Double buffering: each copy runs beside the kernel before.
static void copy_overlap(int step)
{
	cudaEvent_t filled = events[step % 2], used = events[2 + step % 2];

	cudaStreamWaitEvent(b, used);
	cudaMemcpyAsync(buffers[step % 2], pinned, amount("Memcpy", kCopyBytes),
	                cudaMemcpyHostToDevice, b);
	cudaEventRecord(filled, b);
	cudaStreamWaitEvent(a, filled);
	LAUNCH(process, a, 200000);
	cudaEventRecord(used, a);
	if (step % 20 == 19)
		cudaDeviceSynchronize();
}

// The host and the GPU take turns, and the host's function has no region around it.
static void alternating(int)
{
	assemble();
	LAUNCH(heavy, a, 150000);
	cudaMemcpy(pinned, sink, sizeof(float), cudaMemcpyDeviceToHost);
}

static const struct Scenario {
	const char *name;
	void (*step)(int);
	int steps;
} scenarios[] = {
	{ "gpu-bound", gpu_bound, 800 },    { "launch-bound", launch_bound, 500 },
	{ "two-streams", two_streams, 40 }, { "copy-overlap", copy_overlap, 80 },
	{ "alternating", alternating, 80 },
};

static void set_up()
{
	cudaStreamCreate(&a);
	cudaStreamCreate(&b);
	for (cudaEvent_t &event : events)
		cudaEventCreateWithFlags(&event, cudaEventDisableTiming);
	cudaMalloc(&sink, 2 * sizeof(float));
	cudaMallocHost(&pinned, kCopyBytes);
	for (char *&buffer : buffers)
		cudaMalloc(&buffer, kCopyBytes);
}

static void run(const Scenario &scenario, const char *region, double percent)
{
	faster_percent = percent;
	cw_region_push(region);
	for (int step = 0; step < scenario.steps; step++)
		scenario.step(step);
	cudaDeviceSynchronize();
	cw_region_pop();
}

int main(int argc, char **argv)
{
	for (const Scenario &scenario : scenarios) {
		if (argc != 4 || strcmp(argv[1], scenario.name))
			continue;
		faster_part = argv[2];
		set_up();
		run(scenario, "warm-up", 0);
		for (int turn = 0; turn < kTurns; turn++) {
			run(scenario, "before", 0);
			run(scenario, "after", atof(argv[3]));
		}
		return cudaGetLastError() != cudaSuccess;
	}
	fprintf(stderr, "usage: %s SCENARIO PART PERCENT\n", argv[0]);
	return 2;
}
