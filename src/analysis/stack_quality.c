#include "analysis/stack_quality.h"

#include "base/buf.h"
#include "base/text.h"

/* A flaw is noted from this share of the samples on, and never for just a few. */
#define NOTEWORTHY_PERCENT 5u
#define NOTEWORTHY_SAMPLES 20u
#define JAVA_FLAGS "-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit -XX:+PreserveFramePointer"

struct cw_stack_quality cw_stack_quality(const struct cw_trace *trace, const struct cw_group *group)
{
	struct cw_stack_quality quality = { 0 };
	const struct cw_map_slot *slot;

	for (size_t position = 0; (slot = cw_map_next(&group->stack_weights, &position));) {
		uint32_t root = (uint32_t)slot->key;

		while (trace->stacks.items[root].parent)
			root = trace->stacks.items[root].parent;

		enum cw_marker marker = cw_stack_function(trace, root)->marker;

		quality.nr_walked += !marker || marker == CW_MARKER_TRUNCATED ? slot->value : 0;
		quality.nr_truncated += marker == CW_MARKER_TRUNCATED ? slot->value : 0;
	}
	return quality;
}

/* The share in percent if it is worth a note, else 0. */
static unsigned noteworthy(uint64_t weight, const struct cw_group *group)
{
	unsigned percent = weight < NOTEWORTHY_SAMPLES
	                           ? 0
	                           : (unsigned)((cw_u128)weight * 100 / group->nr_samples);

	return percent < NOTEWORTHY_PERCENT ? 0 : percent;
}

static void note_missing_symbols(struct cw_trace *trace, const struct cw_group *group,
                                 const uint64_t *nameless)
{
	cw_buf list = { 0 };

	for (size_t id = 1; id < trace->modules.count; id++) {
		const char *path = trace->modules.items[id].path;
		unsigned percent = noteworthy(nameless[id], group);

		/* Nobody can install symbols for the vDSO, the one module without a folder. */
		if (percent && strchr(path, '/')) {
			char *item = cw_format("%s%s (%u%%)", list.count ? ", " : "",
			                       cw_text_basename(path), percent);

			cw_buf_append(&list, item, strlen(item));
			free(item);
		}
	}
	if (list.count)
		cw_trace_problem(
			trace, false,
			"there are no symbols for the samples in %s, so they are named by address. "
			"Give the report --debug-dir with their debug files, such as "
			"/usr/lib/debug once they are installed",
			cw_buf_terminate(&list));
	cw_vec_free(&list);
}

void cw_note_poor_stacks(struct cw_trace *trace, const struct cw_group *group)
{
	uint64_t *nameless = cw_alloc(trace->modules.count, sizeof(*nameless));
	const struct cw_map_slot *slot;
	unsigned percent;

	for (size_t position = 0; (slot = cw_map_next(&group->stack_weights, &position));) {
		const struct cw_function *function = cw_stack_function(trace, (uint32_t)slot->key);

		if (function->lacks_symbol || (!function->module && !function->marker))
			nameless[function->module] += slot->value;
	}
	if ((percent = noteworthy(nameless[0], group)))
		cw_trace_problem(
			trace, false,
			"%u%% of the samples are in code that no file holds, such as a "
			"JIT's, and show as [unknown]. Have it write /tmp/perf-PID.map, as do "
			"node --perf-basic-prof and java " JAVA_FLAGS,
			percent);
	note_missing_symbols(trace, group, nameless);
	if ((percent = noteworthy(cw_stack_quality(trace, group).nr_truncated, group)))
		cw_trace_problem(trace, false,
		                 "%u%% of the stacks stop short of their root, at [truncated]: "
		                 "some code has "
		                 "neither unwind tables nor frame pointers",
		                 percent);
	free(nameless);
}
