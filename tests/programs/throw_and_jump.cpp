/* Leaves functions without returning: exceptions in two threads, rethrow, longjmp, pthread_exit
 * and cancellation. Every destructor must run exactly once. */
#include <atomic>
#include <pthread.h>
#include <setjmp.h>
#include <stdexcept>
#include <stdio.h>
#include <thread>
#include <time.h>
#include <unistd.h>

#include "common.h"

namespace
{

constexpr int rounds = 2000;
constexpr int depth = 6;

std::atomic<int> destroyed, caught;

struct Counted {
	~Counted()
	{
		destroyed++;
	}
};

__attribute__((noinline)) void work_then_throw()
{
	spin_us(80);
	throw std::runtime_error("expected");
}

__attribute__((noinline)) void throw_from_depth(int remaining)
{
	Counted counted;
	if (remaining > 1)
		throw_from_depth(remaining - 1);
	else if (remaining == 1)
		work_then_throw();
}

void throw_many()
{
	for (int i = 0; i < rounds; i++) {
		try {
			try {
				throw_from_depth(depth);
			} catch (...) {
				throw;
			}
		} catch (const std::runtime_error &) {
			caught++;
		}
	}
}

__attribute__((noinline)) int jump_from_depth(jmp_buf target, int remaining)
{
	volatile int kept = remaining; // Read after the call, so the recursion stays real.
	if (remaining == 0)
		longjmp(target, 1);
	const int below = remaining > 0 ? jump_from_depth(target, remaining - 1) : 0;
	return below + kept;
}

int jump_many()
{
	jmp_buf target;
	volatile int jumps = 0;
	if (setjmp(target) != 0)
		jumps = jumps + 1;
	if (jumps < rounds)
		jump_from_depth(target, depth);
	return jumps;
}

void *leave_by_exit(void *)
{
	Counted counted;
	pthread_exit(nullptr);
}

void *leave_by_cancellation(void *)
{
	Counted counted;
	for (;;)
		pause();
}

} // namespace

int main()
{
	std::thread second(throw_many);
	throw_many();
	second.join();
	const int jumps = jump_many();

	pthread_t thread;
	void *result;
	CHECK(pthread_create(&thread, nullptr, leave_by_exit, nullptr) == 0);
	CHECK(pthread_join(thread, nullptr) == 0);
	CHECK(pthread_create(&thread, nullptr, leave_by_cancellation, nullptr) == 0);
	CHECK(pthread_cancel(thread) == 0);
	CHECK(pthread_join(thread, &result) == 0 && result == PTHREAD_CANCELED);

	CHECK(caught == 2 * rounds && jumps == rounds && destroyed == 2 * rounds * depth + 2);
	printf("%d caught, %d jumps, %d destructors\n", caught.load(), jumps, destroyed.load());
	return 0;
}
