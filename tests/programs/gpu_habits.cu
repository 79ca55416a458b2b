// CUDA programs with known counts, chosen by the argument. A second one spoils a capture first.
#include <cuda_profiler_api.h>
#include <cupti.h>

#include <csignal>
#include <cstdlib>
#include <cstring>

#include <causeway/causeway.h>

#include "common.h"

constexpr size_t kMiB = 1 << 20;

__global__ void spin(long long cycles)
{
	for (long long start = clock64(); clock64() - start < cycles;)
		continue;
}

__global__ void shaped(float *out)
{
	__shared__ float tile[256];

	tile[threadIdx.x] = out[0];
	__syncthreads();
	out[1] = tile[threadIdx.y];
}

static __attribute__((noinline)) void launch(int count, long long cycles = 200000)
{
	while (count--)
		spin<<<1, 1>>>(cycles); // LAUNCH
}

static void details()
{
	float *device, *pinned, *pageable = static_cast<float *>(calloc(1, kMiB));

	CHECK(!cudaMalloc(&device, 8 * kMiB) && !cudaMallocHost(&pinned, 2 * kMiB));
	CHECK(!cudaMemcpy(device, pinned, 2 * kMiB, cudaMemcpyHostToDevice));
	CHECK(!cudaMemset(device, 0, 4 * kMiB));
	shaped<<<dim3(2, 3, 4), dim3(32, 2), 512>>>(device);
	CHECK(!cudaMemcpy(pageable, device, kMiB, cudaMemcpyDeviceToHost));
	CHECK(!cudaFree(device));
}

// The work of each step runs long after the step has ended.
static void steps()
{
	for (int step = 1; step <= 10; step++) {
		cw_region_push("step");
		launch(step, 2000000);
		cw_region_pop();
	}
}

static void window()
{
	launch(7);
	cudaProfilerStart();
	launch(20);
	cudaProfilerStop();
	launch(9);
}

// With a deep queue of 10 ms kernels, of which 50 end at least a second before the program.
static void killed()
{
	cudaEvent_t passed;

	cudaEventCreate(&passed);
	launch(50, 20000000);
	cudaEventRecord(passed);
	launch(500, 20000000);
	cudaEventSynchronize(passed);
	sleep(1);
	raise(SIGKILL);
}

// Waiting for a stream is not allowed while it is captured.
static void spoil_a_capture()
{
	cudaStream_t stream;
	cudaGraph_t graph;

	CHECK(!cudaStreamCreate(&stream));
	CHECK(!cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
	spin<<<1, 1, 0, stream>>>(1);
	CHECK(cudaStreamSynchronize(stream));
	CHECK(cudaStreamEndCapture(stream, &graph) == cudaErrorStreamCaptureInvalidated);
	cudaGetLastError();
}

static void CUPTIAPI lend(uint8_t **buffer, size_t *size, size_t *max_records)
{
	*buffer = static_cast<uint8_t *>(malloc(*size = kMiB));
	*max_records = 0;
}

static void CUPTIAPI take(CUcontext, uint32_t, uint8_t *buffer, size_t, size_t)
{
	free(buffer);
}

static void CUPTIAPI ignore(void *, CUpti_CallbackDomain, CUpti_CallbackId, const void *)
{
}

int main(int argc, char **argv)
{
	CUpti_SubscriberHandle subscriber;

	if (!strcmp(argv[1], "subscribes-first"))
		CHECK(!cuptiSubscribe(&subscriber, ignore, nullptr));
	CHECK(!cudaFree(nullptr));
	if (!strcmp(argv[1], "subscribes-later"))
		cuptiSubscribe(&subscriber, ignore, nullptr);
	if (!strcmp(argv[1], "takes-records"))
		CHECK(!cuptiActivityRegisterCallbacks(lend, take));
	if (argc > 2)
		spoil_a_capture();
	if (!strcmp(argv[1], "details"))
		details();
	else if (!strcmp(argv[1], "steps"))
		steps();
	else if (!strcmp(argv[1], "window"))
		window();
	else if (!strcmp(argv[1], "killed"))
		killed();
	else
		launch(100);
	return cudaDeviceSynchronize();
}
