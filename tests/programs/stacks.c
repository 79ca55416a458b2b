/* Spends its time where unwinding or accounting is hard. Usage: stacks MODE */
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "common.h"

#define BUSY_US 400000
/* Keeps the call before it from being a tail call. */
#define KEEP_FRAME() __asm__ volatile("" ::: "memory")
#define WHILE_BUSY(us)                                                 \
	for (long long end = clock_us(CLOCK_THREAD_CPUTIME_ID) + (us); \
	     clock_us(CLOCK_THREAD_CPUTIME_ID) < end;)

NOINLINE static void leaf(long long duration_us)
{
	spin_us(duration_us);
}

static void on_signal(int number)
{
	leaf(BUSY_US);
	KEEP_FRAME();
}

NOINLINE static void through_signal(void)
{
	static char stack[1 << 16];

	sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) }, NULL);
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = on_signal, .sa_flags = SA_ONSTACK },
	          NULL);
	raise(SIGUSR1);
	KEEP_FRAME();
}

static int compare(const void *a, const void *b)
{
	leaf(BUSY_US);
	return memcmp(a, b, 1);
}

NOINLINE static void through_libc(void)
{
	char letters[] = "ba";

	qsort(letters, 2, 1, compare);
	KEEP_FRAME();
}

NOINLINE static void through_vdso(void)
{
	WHILE_BUSY(BUSY_US)
	for (int i = 0; i < 20000; i++)
		clock_us(CLOCK_MONOTONIC);
}

/* An over-aligned local beside a variable-length one makes gcc describe the frame by expressions.
 */
NOINLINE static void through_realigned(void)
{
	volatile int length = 100;
	_Alignas(64) volatile char aligned[64] = { 0 };
	volatile char variable[length];

	variable[0] = aligned[0];
	leaf(BUSY_US + variable[0]);
	KEEP_FRAME();
}

/* As the dynamic loader's resolver does, this keeps its frame's base in rbx. */
void call_from_rbx_frame(long long argument, void (*function)(long long));
__asm__(".text\n.type call_from_rbx_frame, @function\ncall_from_rbx_frame:\n.cfi_startproc\n"
        "push %rbx\n.cfi_def_cfa_offset 16\n.cfi_offset %rbx, -16\n"
        "mov %rsp, %rbx\n.cfi_def_cfa_register %rbx\nand $-64, %rsp\ncall *%rsi\n"
        "mov %rbx, %rsp\npop %rbx\n.cfi_def_cfa %rsp, 8\nret\n.cfi_endproc\n"
        ".size call_from_rbx_frame, . - call_from_rbx_frame");

NOINLINE static void through_rbx(void)
{
	call_from_rbx_frame(BUSY_US, leaf);
	KEEP_FRAME();
}

/* The compiler's start-up files have neither tables nor frame pointers. Nor has lld's PLT. */
NOINLINE static void through_startup_files(void)
{
	extern void init(void) __asm__("_init"), fini(void) __asm__("_fini");
	extern void (*const constructors[])(void) __asm__("__init_array_start");
	extern void (*const destructors[])(void) __asm__("__fini_array_start");
	void (*const functions[])(void) = { init, constructors[0], destructors[0], fini };

	for (size_t i = 0; i < sizeof(functions) / sizeof(*functions); i++) {
		WHILE_BUSY(BUSY_US / 2)
		for (int call = 0; call < 10000; call++)
			functions[i]();
	}
	WHILE_BUSY(BUSY_US / 2)
	for (int call = 0; call < 10000; call++)
		srand48(call);
}

/* Generated code with no tables, and a frame pointer that points nowhere. */
NOINLINE static void in_wild_code(void)
{
	/* push rbp; mov rbp, rdi; mov ecx, 1 << 20; again: dec ecx; jnz again; pop rbp; ret */
	static const char code[] = "\x55\x48\x89\xfd\xb9\0\0\x10\0\xff\xc9\x75\xfc\x5d\xc3";
	void *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
	                  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	CHECK(page != MAP_FAILED);
	memcpy(page, code, sizeof(code));
	WHILE_BUSY(BUSY_US)
	((void (*)(unsigned long))page)(0x7ffffffff000ul + 8 * (unsigned long)(end % 3));
}

NOINLINE static void read_in_kernel(void)
{
	static char buffer[1 << 20];
	int zeroes = open("/dev/zero", O_RDONLY);

	WHILE_BUSY(BUSY_US)
	CHECK(read(zeroes, buffer, sizeof(buffer)) > 0);
	close(zeroes);
}

NOINLINE static void half_in_kernel(void)
{
	read_in_kernel();
	leaf(BUSY_US);
	KEEP_FRAME();
}

NOINLINE static void sleep_for(useconds_t us)
{
	usleep(us);
	KEEP_FRAME();
}

NOINLINE static void *sleeping_thread(void *unused)
{
	pthread_setname_np(pthread_self(), "sleeper");
	sleep_for(300000);
	return unused;
}

NOINLINE static void join(pthread_t thread)
{
	pthread_join(thread, NULL);
	KEEP_FRAME();
}

NOINLINE static void blocked(void)
{
	pthread_t thread;

	leaf(200000);
	CHECK(pthread_create(&thread, NULL, sleeping_thread, NULL) == 0);
	join(thread);
	KEEP_FRAME();
}

static void on_timer(union sigval done)
{
	leaf(BUSY_US);
	*(_Atomic int *)done.sival_ptr = 1;
}

/* libc starts this thread by itself, with every signal blocked. */
NOINLINE static void in_timer_thread(void)
{
	static _Atomic int done;
	struct sigevent event = { .sigev_notify = SIGEV_THREAD,
		                  .sigev_notify_function = on_timer,
		                  .sigev_value.sival_ptr = (void *)&done };
	timer_t timer;

	CHECK(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
	CHECK(timer_settime(timer, 0, &(struct itimerspec){ .it_value.tv_nsec = 1 }, NULL) == 0);
	while (!done)
		usleep(1000);
}

/* No interposer can see this call. */
NOINLINE static void hidden(void)
{
	register long size __asm__("r10") = sizeof(long);
	long result = SYS_rt_sigprocmask, every = -1;

	__asm__ volatile("syscall"
	                 : "+a"(result)
	                 : "D"(SIG_BLOCK), "S"(&every), "d"(0), "r"(size)
	                 : "rcx", "r11", "memory");
	leaf(BUSY_US);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} modes[] = {
		{ "signal", through_signal },
		{ "libc", through_libc },
		{ "vdso", through_vdso },
		{ "realigned", through_realigned },
		{ "rbx", through_rbx },
		{ "wild", in_wild_code },
		{ "kernel", half_in_kernel },
		{ "blocked", blocked },
		{ "timer", in_timer_thread },
		{ "hidden", hidden },
		{ "startup", through_startup_files },
	};

	for (size_t i = 0; argc == 2 && i < sizeof(modes) / sizeof(*modes); i++) {
		if (!strcmp(argv[1], modes[i].name)) {
			modes[i].run();
			return 0;
		}
	}
	return 2;
}
