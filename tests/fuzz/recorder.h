/* A real recorder inside the fuzzer, which plays the program and decides when it drains. */
#pragma once

#include "base/clock.h"
#include "fuzz.h"
#include "recorder/decode.h"

#define FUZZ_RECORDING "recorded.rec"

/* The program is image 1, and has module 1. The options must last until the end. */
struct cw_recorder *fuzz_recorder_begin(const struct cw_run_options *options);
void fuzz_recorder_end(struct cw_recorder *recorder);
/* Publishes a block of these records. NULL if the arena gives none. */
struct cw_block *fuzz_publish(struct cw_recorder *recorder, struct cw_block owner,
                              const cw_buf *records);
/* `fields` are what follows the head. The record is padded with zeroes to at least `size`. */
void fuzz_add_record(cw_buf *records, uint32_t kind, uint64_t ticks, struct cw_cursor fields,
                     size_t size);
/* Publishes one definition of image 1. */
void fuzz_define(struct cw_recorder *recorder, uint32_t kind, const void *record, size_t size,
                 const char *tail);
