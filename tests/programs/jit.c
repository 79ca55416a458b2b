/*
 * Usage: jit MODE. Generates two functions, the first of which calls the second, and names them in
 * /tmp/perf-PID.map in the way that MODE says.
 */
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common.h"

enum { INNER = 0x800, NOBODY = 65534 };

/* push %rbp; mov %rsp, %rbp; call *%rcx; pop %rbp; ret */
static const char with_frame[] = "\x55\x48\x89\xe5\xff\xd1\x5d\xc3";
/* As CPython's: sub $8, %rsp; call *%rcx; add $8, %rsp; ret */
static const char trampoline[] = "\x48\x83\xec\x08\xff\xd1\x48\x83\xc4\x08\xc3";
/* push %rbp; xor %ebp, %ebp; lea 1f(%rip), %rax; push %rax; jmp *%rcx; then as Go's goexit:
 * nop; 1: call 2f; nop; 2: pop %rax; pop %rbp; ret */
static const char goroutine[] = "\x55\x31\xed\x48\x8d\x05\x04\0\0\0\x50\xff\xe1"
				"\x90\xe8\x01\0\0\0\x90\x58\x5d\xc3";
/* push %rbp; mov %rsp, %rbp; 1: dec %rdi; jnz 1b; pop %rbp; ret */
static const char loop[] = "\x55\x48\x89\xe5\x48\xff\xcf\x75\xfb\x5d\xc3";

static char *code;
static char path[64];

NOINLINE static void call_generated(void)
{
	for (long end_us = clock_us(CLOCK_THREAD_CPUTIME_ID) + 150000;
	     clock_us(CLOCK_THREAD_CPUTIME_ID) < end_us;)
		((void (*)(long, long, long, void *))code)(1000000, 0, 0, code + INNER);
}

/* Each '@' in the text stands for the next of the two addresses. */
static void write_map(const char *how, const char *text)
{
	FILE *file = fopen(path, how);

	CHECK(file);
	for (char *at = code; *text; text++) {
		if (*text == '@') {
			fprintf(file, "%lx", (unsigned long)at);
			at += INNER;
		} else {
			fputc(*text, file);
		}
	}
	CHECK(fclose(file) == 0);
}

static void write_then_run(const char *how, const char *text)
{
	write_map(how, text);
	call_generated();
	/* Until the recorder has had these samples. */
	usleep(400000);
}

int main(int argc, char **argv)
{
	static const char both[] = "@ 100 outer\n@ 100 inner <a b>\n";
	const char *mode = argv[1];

	code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1,
	            0);
	CHECK(argc > 1 && code != MAP_FAILED);
	memcpy(code, with_frame, sizeof(with_frame));
	memcpy(code + INNER, loop, sizeof(loop));
	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	if (!strcmp(mode, "own-tmp"))
		CHECK(getpid() == 1 && mount("none", "/tmp", "tmpfs", 0, NULL) == 0);
	unlink(path);
	puts(path);
	if (!strcmp(mode, "trampoline"))
		memcpy(code, trampoline, sizeof(trampoline));
	if (!strcmp(mode, "goroutine"))
		memcpy(code, goroutine, sizeof(goroutine));

	if (!strcmp(mode, "grows") || !strcmp(mode, "anew")) {
		write_then_run("w", both);
		write_then_run(*mode == 'g' ? "a" : "w", "@ 100 outer\n@ 100 second function\n");
		return 0;
	}
	if (!strcmp(mode, "halves") || !strcmp(mode, "own-tmp")) {
		write_then_run("w", "@ 100 outer\n@ 100 inn");
		write_map("a", "er <a b>\n");
		return 0;
	}
	if (!strcmp(mode, "untidy"))
		write_map("w", "\xef\xbb\xbf"
		               "0x@\t0x100  outer \r\n\r\nnonsense\n@ 100 inner <a b>");
	else if (strcmp(mode, "at-exit") != 0 && strcmp(mode, "none") != 0)
		write_map("w", both);
	if (!strcmp(mode, "stale"))
		CHECK(utimensat(AT_FDCWD, path, (struct timespec[]){ { 9 }, { 9 } }, 0) == 0);
	if (!strcmp(mode, "foreign"))
		CHECK(chown(path, NOBODY, NOBODY) == 0);
	if (!strcmp(mode, "fifo"))
		CHECK(unlink(path) == 0 && mkfifo(path, 0600) == 0);
	if (!strcmp(mode, "link"))
		CHECK(unlink(path) == 0 && symlink(argv[0], path) == 0);
	if (!strcmp(mode, "huge"))
		CHECK(truncate(path, 1L << 30) == 0);
	call_generated();
	if (!strcmp(mode, "at-exit"))
		write_map("w", both);
	return 0;
}
