/* Finds what is worth an experiment among the sampled functions or lines, and tells the threads. */
#pragma once

#include "format/causal.h"
#include "recorder/causal_options.h"
#include "recorder/recorder.h"

/* A function or a line. */
struct cw_unit {
	const char *name, *module, *file;
	uint32_t line;
	enum cw_causal_scope scope;
	uint32_t slot;             /* plus 1, or 0 if it is no candidate */
	uint64_t samples, self[2]; /* the second with the system's code in scope */
	uint64_t earlier_samples, written_samples;
	uint64_t last_seen_ns, visit;
	uint64_t active_ns, written_idle_ns;
	uint32_t main_callee;
};

struct cw_candidates {
	const struct cw_causal_options *options;
	struct cw_causal_board *board;
	struct cw_intern names;
	CW_VEC(struct cw_unit) units; /* by name */
	cw_u32_vec slots;             /* the units that are candidates */
	struct cw_map calls;          /* samples, by caller and callee */

	CW_VEC(struct cw_known_address) addresses;
	cw_u32_vec address_units, addresses_by_location;
	CW_VEC(struct cw_stack_link) stacks;
	struct cw_map pending; /* weights, by stack */

	uint64_t nr_samples, nr_written_samples, nr_visits;
	uint64_t observed_ns; /* of experiments in which it is known what ran */
	size_t nr_published_python_frames;
	bool includes_system, has_changed;
	uint64_t hits[CW_MAX_CANDIDATES]; /* by slot, since the caller last cleared them */
};

void cw_candidates_init(struct cw_candidates *candidates, const struct cw_causal_options *options,
                        struct cw_causal_board *board);
/* The stack is the thread's last. */
void cw_candidates_see_sample(struct cw_candidates *candidates, const struct cw_recorder *recorder,
                              const struct cw_task_thread *thread, uint32_t weight);
/* Takes in the symbols that have been found, and the samples that were waiting for them. */
void cw_candidates_update(struct cw_candidates *candidates, struct cw_recorder *recorder,
                          uint64_t now_ns);
/* Notes what has run since then, in an experiment of that length without its delays. */
void cw_candidates_note_activity(struct cw_candidates *candidates, uint64_t since_ns,
                                 uint64_t length_ns);
/* The function that has that location, and its line; NULL until they are known. */
const struct cw_code_place *cw_candidates_place(const struct cw_candidates *candidates,
                                                uint32_t location);
/* Its slot plus 1, or 0. */
uint32_t cw_candidates_find(const struct cw_candidates *candidates, const char *name);
double cw_candidates_share(const struct cw_candidates *candidates, uint32_t slot);
/* Appends the fields that follow the obstacle in the recording's entry. */
void cw_candidates_describe(struct cw_candidates *candidates, cw_buf *body);

static inline struct cw_unit *cw_candidates_unit(const struct cw_candidates *candidates,
                                                 uint32_t slot)
{
	return &candidates->units.items[candidates->slots.items[slot]];
}
