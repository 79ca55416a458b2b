#include "cli/causal_history.h"

#include "trace/recording.h"

static void add_addresses(struct cw_causal_history *history, const struct cw_trace *trace)
{
	struct cw_map seen = { 0 };

	cw_vec_each(location, &trace->locations) {
		uint64_t key = cw_map_key(location->module, (uint32_t)location->address);

		if (!location->module || cw_map_get(&seen, key))
			continue;
		cw_map_put(&seen, key, true);
		cw_vec_push(&history->addresses,
		            (struct cw_earlier_address){ location->address, history->places.count,
		                                         location->nr_frames });
		for (uint32_t i = 0; i < location->nr_frames; i++) {
			const struct cw_frame *frame =
				&trace->frames.items[location->first_frame + i];

			cw_vec_push(&history->places,
			            (struct cw_code_place){
					    trace->modules.items[location->module].path,
					    trace->functions.items[frame->function].name,
					    frame->file, frame->line });
		}
	}
	cw_map_free(&seen);
}

static void add_experiments(struct cw_causal_history *history, const struct cw_experiments *all)
{
	history->nr_samples = all->nr_samples;
	for (size_t id = 1; id < all->candidates.count; id++)
		cw_vec_push(&history->candidates,
		            (struct cw_earlier_candidate){ all->candidates.items[id].name,
		                                           all->candidates.items[id].samples });
	cw_vec_each(experiment, &all->list) {
		const struct cw_measure *measure =
			experiment->nr_measures ? &all->measures.items[experiment->first_measure]
						: NULL;

		cw_vec_push(&history->experiments,
		            (struct cw_earlier_experiment){
				    experiment->candidate
					    ? all->candidates.items[experiment->candidate].name
					    : NULL,
				    experiment->speedup, experiment->round,
				    measure && measure->visits
					    ? (double)measure->ns / (double)measure->visits
					    : 0 });
	}
}

int cw_causal_history_read(struct cw_causal_history *history, const char *path,
                           struct cw_error *error)
{
	static struct cw_trace trace;

	if (!cw_recording_modified_ns(path))
		return 0;

	int result = cw_trace_open(&trace, path, error);

	if (result)
		return result;
	if (!trace.experiments.nr_runs)
		return cw_fail(error,
		               "%s already exists and holds no causal experiments; choose another "
		               "name with -o, or replace it with --force",
		               path);
	add_addresses(history, &trace);
	add_experiments(history, &trace.experiments);
	return 0;
}
