/* Built with -fnon-call-exceptions: a fault in a function's own code becomes an exception. */
#include <csignal>
#include <cstdio>

struct Fault {
};

struct Noisy {
	~Noisy()
	{
		puts("unwound");
	}
};

__attribute__((noinline)) int read_guarded(const volatile int *pointer)
{
	Noisy noisy;

	return *pointer;
}

__attribute__((noinline)) int read_or(const volatile int *pointer, int otherwise)
{
	try {
		return *pointer;
	} catch (int) {
		return -1;
	} catch (const Fault &) {
		return otherwise;
	}
}

int main(int argc, char **)
{
	struct sigaction action = {};
	const int *bad = argc > 5 ? &argc : nullptr;

	action.sa_handler = [](int) { throw Fault(); };
	action.sa_flags = SA_NODEFER;
	sigaction(SIGSEGV, &action, nullptr);
	try {
		printf("%d\n", read_or(bad, 42));
		read_guarded(bad);
	} catch (...) {
		puts("caught");
	}
	return 0;
}
