// gpu CASE [fixed]: a way to keep a GPU idle, or its twin that does the same work without it.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>

static const size_t BYTES = 32 << 20;
static bool is_fixed;

__global__ void spin(long long ns)
{
	long long start, now;

	asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
	do
		asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
	while (now - start < ns);
}

__global__ void add(int *total, int times)
{
	for (int i = 0; i < times; i++)
		*(volatile int *)total += 1;
}

__attribute__((noinline)) void prepare(int us)
{
	auto end = std::chrono::steady_clock::now() + std::chrono::microseconds(us);

	while (std::chrono::steady_clock::now() < end)
		for (volatile int i = 0; i < 1000; i = i + 1) {
		}
}

__attribute__((noinline)) void starved()
{
	for (int i = 0; i < 200; i++) {
		prepare(is_fixed ? 200 : 4000);
		spin<<<1, 1>>>(1000000);
	}
}

__attribute__((noinline)) void tiny(int *total)
{
	for (int i = 0; i < (is_fixed ? 100 : 100000); i++)
		add<<<1, 1>>>(total, is_fixed ? 10000 : 1);
}

__attribute__((noinline)) void synchronising()
{
	for (int i = 0; i < 400; i++) {
		prepare(800);
		spin<<<1, 1>>>(1000000);
		if (!is_fixed)
			cudaDeviceSynchronize();
	}
}

__attribute__((noinline)) void copying(char *device, bool is_pageable)
{
	char *host = (char *)malloc(BYTES);
	cudaStream_t stream;

	if (!is_pageable)
		cudaMallocHost(&host, BYTES);
	memset(host, 1, BYTES);
	cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
	for (int i = 0; i < 150; i++) {
		if (is_fixed)
			cudaMemcpyAsync(device, host, BYTES, cudaMemcpyHostToDevice, stream);
		else
			cudaMemcpy(device, host, BYTES, cudaMemcpyHostToDevice);
		spin<<<1, 1>>>(1500000);
	}
}

int main(int count, char **words)
{
	char *device;

	is_fixed = count > 2;
	if (count < 2 || cudaMalloc(&device, BYTES))
		return 2;
	if (!strcmp(words[1], "starved"))
		starved();
	else if (!strcmp(words[1], "tiny"))
		tiny((int *)device);
	else if (!strcmp(words[1], "synchronising"))
		synchronising();
	else
		copying(device, !strcmp(words[1], "pageable") && !is_fixed);
	return cudaDeviceSynchronize() ? 1 : 0;
}
