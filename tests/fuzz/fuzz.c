#include "fuzz.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/hash.h"

#define MAX_WORDS 16

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed);
int cw_main(int argc, char **argv);

static const struct target {
	const char *name;
	fuzz_target *run;
} targets[] = {
	{ "import", fuzz_import },
	{ "recording", fuzz_recording },
	{ "arena", fuzz_arena },
	{ "binary", fuzz_binary },
	{ "unwind", fuzz_unwind },
	{ "python", fuzz_python },
	{ "settings", fuzz_settings },
	{ "text", fuzz_text },
	{ "experiments", fuzz_experiments },
};

static const struct target *target;

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	const char *name = getenv("FUZZ_TARGET");

	for (target = targets; name && target < targets + CW_COUNT(targets); target++)
		if (!strcmp(name, target->name))
			return 0;
	for (size_t i = 0; i < CW_COUNT(targets); i++)
		puts(targets[i].name);
	exit(!!name);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	target->run(cw_cursor_of(data, size));
	return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed)
{
	return target->run == fuzz_recording ? fuzz_mutate_recording(data, size, capacity, seed)
	                                     : LLVMFuzzerMutate(data, size, capacity);
}

const char *fuzz_file(const char *name, struct cw_cursor bytes)
{
	int fd = open(name, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);

	if (fd < 0 || cw_file_write(fd, bytes.at, cw_cursor_left(&bytes)) || close(fd))
		abort();
	return name;
}

int fuzz_causeway(const char *const *words)
{
	char *argv[MAX_WORDS + 2] = { "causeway" };
	int argc = 1;

	for (; argc <= MAX_WORDS && *words; words++)
		argv[argc++] = (char *)*words;
	return cw_main(argc, argv);
}

void fuzz_command(const char *path, struct cw_cursor bytes)
{
#define EXPORT(format)                                          \
	{                                                       \
		"export", "--format", format, "-o", "/dev/null" \
	}
	const char *const commands[][MAX_WORDS - 1] = {
		{ "report", "--tree", "--lines" },
		{ "report", "--json", "--tree", "--by", "thread" },
		{ "report", "--by", "rank", "--from", "1us", "--to", "20ms" },
		{ "report", "--region", "step:1-2" },
		{ "timeline", "-t", "-g", "/dev/null" },
		{ "timeline", "--json" },
		{ "whatif" },
		{ "whatif", "--json", "--speedup", ".=50" },
		{ "coverage" },
		{ "view", "--no-open", "--no-source", "-o", "/dev/null" },
		{ "diff", "--tree", "--all", "--fail-above", "0", "-o", "/dev/null", path },
		{ "query", "--json" },
		EXPORT("perfetto"),
		EXPORT("chrome"),
		EXPORT("pprof"),
		EXPORT("folded"),
		EXPORT("csv"),
		EXPORT("lcov"),
		EXPORT("coz"),
	};
	const char *const *command =
		commands[cw_hash_bytes(bytes.at, cw_cursor_left(&bytes)) % CW_COUNT(commands)];
	const char *words[MAX_WORDS + 1] = { 0 };
	size_t count = 0;

	for (; command[count]; count++)
		words[count] = command[count];
	words[count++] = path;
	if (!strcmp(words[0], "query"))
		words[count] =
			"SELECT * FROM samples, frames, counters, points, tracks, processes, "
			"devices, covered_lines, experiments, causal, run LIMIT 1";

	int status = fuzz_causeway(words);

	/* A diff of an input with itself must pass any limit. */
	assert(status == 0 || status == 2);
}
