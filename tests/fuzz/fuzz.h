/* libFuzzer targets for all that Causeway parses. FUZZ_TARGET names the one to run. */
#pragma once

#include <assert.h>

#include "base/buf.h"

/* Each may take the input apart with fuzz_byte() and fuzz_take(). */
typedef void fuzz_target(struct cw_cursor in);

fuzz_target fuzz_import, fuzz_recording, fuzz_arena, fuzz_experiments, fuzz_binary, fuzz_unwind,
	fuzz_python, fuzz_settings, fuzz_text;

/* Damages the entries inside a recording's chunks, and mends the checksums. */
size_t fuzz_mutate_recording(uint8_t *data, size_t size, size_t capacity, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);

/* Runs one of the reading commands, chosen by a hash of the bytes, on a file or a folder. */
void fuzz_command(const char *path, struct cw_cursor bytes);
/* Writes a file in the current folder, which is the fuzzer's own. Returns its name. */
const char *fuzz_file(const char *name, struct cw_cursor bytes);
/* Runs causeway with these words, which end with NULL. */
int fuzz_causeway(const char *const *words);

/* 0 past the end. */
static inline uint8_t fuzz_byte(struct cw_cursor *in)
{
	return cw_cursor_left(in) ? *in->at++ : 0;
}

/* Up to that many bytes. */
static inline struct cw_cursor fuzz_take(struct cw_cursor *in, size_t size)
{
	struct cw_cursor taken = cw_cursor_of(in->at, CW_MIN(size, cw_cursor_left(in)));

	in->at += cw_cursor_left(&taken);
	return taken;
}

/* A new string. */
static inline char *fuzz_text_of(struct cw_cursor in)
{
	return cw_strndup((const char *)in.at, cw_cursor_left(&in));
}
