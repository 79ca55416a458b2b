/*
 * What the recorder, which runs causal experiments, shares with the threads that take part.
 *
 * During an experiment every thread is owed a delay that grows steadily. The candidate pays its
 * share by being run, as does a wait for another thread; all other time is followed by a pause.
 * docs/causal.md says why. Times here are CLOCK_MONOTONIC.
 */
#pragma once

#include <stdatomic.h>

#include "base/cpu.h"
#include "base/hash.h"

#define CW_CAUSAL_RUNTIME_FILE "libcauseway-runtime-causal.so"

#define CW_MAX_CANDIDATES 64u
#define CW_MAX_CAUSAL_PLACES 5000u
#define CW_MAX_COZ_COUNTERS 256u
#define CW_NR_WAKE_STAMPS 256u
#define CW_NR_STRETCH_KINDS 1280u
/* The steady delay stops at this share of the time. Threads add the rest of a larger speed-up. */
#define CW_MAX_STEADY_PERCENT 80u

/* One word, so that a thread reads it whole. All zeroes is no delay. */
union cw_trial {
	uint64_t word;
	struct {
		uint32_t serial;
		uint8_t speedup;
		uint8_t candidate; /* its slot plus 1, or 0 for a control */
	};
};

/* A frame, with cw_causal_module() for its module's id, and a bit for each candidate it is in. */
struct cw_causal_place {
	uint64_t frame, candidates;
};

enum cw_coz_type { CW_COZ_THROUGHPUT = 1, CW_COZ_BEGIN, CW_COZ_END };

/* The program adds to the first word by itself, and keeps the pointer for good. */
struct cw_coz_counter {
	_Alignas(64) _Atomic uint64_t count;
	uint64_t unused_by_coz;
	_Atomic uint64_t late_ns; /* pauses that belonged before a visit, and came after it */
	_Atomic uint64_t key;     /* of its type and name; 0 while it is free */
	_Atomic uint32_t type;    /* stored after the name */
	char name[216];           /* the end of a longer one */
};

struct cw_causal_board {
	_Atomic uint64_t trial;
	_Atomic uint64_t end_ns;          /* a trial is void after its end, whatever befalls us */
	_Atomic uint32_t table;           /* which of `tables` is current */
	_Atomic uint32_t nr_coz_counters; /* a bound on those in use */
	_Atomic uint32_t nr_candidates;
	_Atomic uint32_t has_coz_latency, lacks_watchpoints, spans_hosts, blocks_often;
	_Alignas(64) _Atomic uint64_t added_delay_ns; /* beyond the steady delay */

	/* When a thread last did something that may wake another, by the object's hash. */
	struct {
		_Alignas(64) _Atomic uint64_t ns;
		_Atomic uint32_t waited_in; /* the serial of the last trial with a wait for it */
	} stamps[CW_NR_WAKE_STAMPS];
	struct cw_coz_counter coz_counters[CW_MAX_COZ_COUNTERS];
	/* Sorted by frame. A native address counts as the nearest one that is listed. */
	struct cw_causal_table {
		uint32_t count;
		struct cw_causal_place places[CW_MAX_CAUSAL_PLACES];
	} tables[2];
};

/* What samples have shown of the stretches of code between two given calls. Only threads use it. */
struct cw_stretch_kind {
	uint64_t key;
	uint16_t shares[CW_MAX_CANDIDATES]; /* of UINT16_MAX */
	uint8_t weights[CW_MAX_CANDIDATES]; /* of the samples behind each */
};

struct cw_causal_pages {
	struct cw_causal_board board;
	struct cw_stretch_kind kinds[CW_NR_STRETCH_KINDS];
};

#define CW_CAUSAL_PAGES ((uint32_t)(sizeof(struct cw_causal_pages) / CW_PAGE_BYTES + 1))

/* The same in every process and run. */
static inline uint32_t cw_causal_module(const char *path)
{
	return (uint32_t)(cw_hash_bytes(path, strlen(path)) >> 34) | 1;
}

static inline uint32_t cw_steady_percent(uint32_t speedup)
{
	return CW_MIN(speedup, CW_MAX_STEADY_PERCENT);
}
