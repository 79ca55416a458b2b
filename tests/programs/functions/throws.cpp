/* Exceptions and cancellation pass through traced frames, and every destructor runs once. */
#include <pthread.h>
#include <stdexcept>
#include <string>

#include "../common.h"

static volatile int nr_destroyed;

struct Counted {
	NOINLINE ~Counted()
	{
		nr_destroyed = nr_destroyed + 1;
	}
};

NOINLINE void throw_from(int depth)
{
	Counted counted;

	if (!depth)
		throw std::runtime_error("expected");
	throw_from(depth - 1);
}

NOINLINE bool catches(int depth)
{
	try {
		throw_from(depth);
	} catch (const std::runtime_error &) {
		return true;
	}
	return false;
}

NOINLINE long count_up(long x)
{
	__asm__ volatile("");
	return x + 1;
}

/* Cancelled at any instruction, most likely one of the hooks'. */
NOINLINE void *spin_until_cancelled(void *is_ready)
{
	pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, nullptr);
	for (long x = 0;; x = count_up(x))
		*static_cast<volatile bool *>(is_ready) = true;
}

NOINLINE void *guard(void *is_ready)
{
	Counted counted;
	void *(*volatile spin)(void *) = spin_until_cancelled;

	return spin(is_ready);
}

/* The argument is the number of threads to cancel. */
int main(int argc, char **argv)
{
	int nr_caught = 0;

	for (int i = 0; i < std::stoi(argv[1]); i++) {
		volatile bool is_ready = false;
		pthread_t thread;

		CHECK(!pthread_create(&thread, nullptr, guard, const_cast<bool *>(&is_ready)));
		while (!is_ready)
			usleep(100);
		CHECK(!pthread_cancel(thread) && !pthread_join(thread, nullptr));
	}
	for (int i = 0; i < 100; i++)
		nr_caught += catches(i % 4);
	printf("%d caught, %d destroyed\n", nr_caught, nr_destroyed);
	return 0;
}
