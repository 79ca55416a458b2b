/* The first and last things in a recording. */
#pragma once

#include "recorder/recorder.h"

void cw_write_preamble(struct cw_recorder *recorder);
/* Writes the last symbols, what was lost and why, and the end chunk. */
void cw_write_verdict(struct cw_recorder *recorder, uint64_t end_ns);
/* A new string: the words with spaces between. */
char *cw_join_command(char *const *words);
/* Into the catalog: that the run has come this far; and what it has lost and cost. */
void cw_write_progress(struct cw_recorder *recorder);
void cw_write_totals(struct cw_recorder *recorder, uint64_t end_ns);
