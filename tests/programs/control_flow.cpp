/* Every way of getting from one instruction to another. Its output depends on all of them. */
#include <dlfcn.h>
#include <execinfo.h>
#include <pthread.h>
#include <setjmp.h>
#include <ucontext.h>
#include <unistd.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <string>

#define SEPARATE __attribute__((noinline))

static volatile int total;

struct Guard {
	~Guard()
	{
		total = total + 1000;
	}
};

extern "C" {

SEPARATE void nothing(void)
{
	__asm__("");
}

SEPARATE int choose(int which, int value)
{
	switch (which) {
	case 0:
		value += 3;
		/* fall through */
	case 1:
		value *= 5; /* shared by two cases */
		break;
	case 2:
		nothing();
		break;
	case 3:
		value ^= total;
		/* fall through */
	case 4:
		return value - 1;
	case 5:
		value <<= 2;
		break;
	case 6:
		puts("never");
		abort();
	default:
		return value;
	}
	return value + 1;
}

SEPARATE int interpret(const char *code)
{
	static const void *const labels[] = { &&stop, &&add, &&twice };
	int value = 0;

	goto *labels[*code++ - '0'];
add:
	value += 7;
twice:
	value *= 2; /* reached in two ways */
	goto *labels[*code++ - '0'];
stop:
	return value;
}

SEPARATE int interpret_by_offsets(const char *code)
{
	static const int offsets[] = { 0, (int)((char *)&&add - (char *)&&stop),
		                       (int)((char *)&&twice - (char *)&&stop) };
	int value = 1;

	goto *((char *)&&stop + offsets[*code++ - '0']);
add:
	value += total;
twice:
	value *= 2;
	goto *((char *)&&stop + offsets[*code++ - '0']);
stop:
	return value;
}

/* Several branches on one comparison. */
SEPARATE int order(double a, double b)
{
	if (a == b)
		return choose(0, 1);
	if (std::isunordered(a, b))
		return choose(5, 2);
	return a < b ? choose(4, 3) : 4;
}

SEPARATE void thrower(int depth)
{
	Guard guard;

	if (!depth)
		throw std::runtime_error("thrown");
	nothing();
	thrower(depth - 1);
	puts("after the throw");
}

SEPARATE void in_a_row(void (*function)(void))
{
	function();
	function();
	function();
	nothing();
	nothing();
}

SEPARATE void show_callers(void)
{
	void *frames[8];
	Dl_info self;

	dladdr((void *)show_callers, &self);
	for (int i = 0, count = backtrace(frames, 8); i < count && i < 3; i++)
		printf("%tx ", (char *)frames[i] - (char *)self.dli_fbase);
	printf("%tx\n", (char *)__builtin_return_address(0) - (char *)self.dli_fbase);
}

static jmp_buf mark;

SEPARATE void jump_out(void)
{
	longjmp(mark, 1);
}

static ucontext_t home, away;

SEPARATE void coroutine(void)
{
	for (;;) {
		total = total + 1;
		swapcontext(&away, &home);
	}
}

SEPARATE void *cancelled(void *)
{
	Guard guard;

	for (;;)
		pause();
}
}

int main()
{
	static char stack[1 << 16];
	pthread_t thread;

	for (int i = 0; i < 70; i++)
		total = total + choose(i % 7 == 6 ? 9 : i % 7, i) % 11;
	printf("%d %d %d\n", total, interpret("121220"), interpret_by_offsets("2120"));
	for (double b : { 1.0, 2.0, 0.5, (double)NAN })
		printf("%d ", order(1.0, b));
	for (int i = 0; i < 3; i++) {
		try {
			thrower(i);
		} catch (const std::exception &error) {
			printf("%s %d\n", error.what(), total);
		}
	}
	in_a_row(show_callers);
	if (!setjmp(mark))
		in_a_row(jump_out);
	getcontext(&away);
	away.uc_stack = { stack, 0, sizeof(stack) };
	makecontext(&away, coroutine, 0);
	for (int i = 0; i < 5; i++)
		swapcontext(&home, &away);
	pthread_create(&thread, nullptr, cancelled, nullptr);
	pthread_cancel(thread);
	pthread_join(thread, nullptr);
	printf("%d\n", total);
	return 0;
}
