/* A training loop that waits for its batches. */
#include <fnmatch.h>

#include "analysis/findings_rules.h"
#include "format/python_settings.h"

/* What programs call it themselves. */
#define LOADER_REGIONS "data?([ _-])load?(er|ing)"

static const struct cw_span_total *find_region(const struct cw_inquiry *inquiry)
{
	cw_vec_each(span, &inquiry->profile->whole.spans) {
		const struct cw_span_name *name = &inquiry->trace->names.items[(*span)->name];

		if (name->category < CW_CATEGORY_PYTHON &&
		    (cw_text_starts_with(name->text, CW_TORCH_DATA_LABEL) ||
		     !fnmatch(LOADER_REGIONS, name->text, FNM_EXTMATCH | FNM_CASEFOLD)))
			return *span;
	}
	return NULL;
}

static void describe(const struct cw_inquiry *inquiry, struct cw_finding *finding,
                     const struct cw_span_total *region, uint64_t waited_ns, bool loads_itself)
{
	char each[96] = "", idle[96] = "";

	if (region) {
		loads_itself |= strstr(inquiry->trace->names.items[region->name].text,
		                       "SingleProcess") != NULL;
		snprintf(each, sizeof(each), ", %s for each",
		         cw_text_duration(cw_distribution_mean(&region->durations)).text);
	}
	if (inquiry->nr_gpus)
		snprintf(idle, sizeof(idle), " For %s of that the GPU had nothing to do.",
		         cw_text_duration(finding->at_stake_ns).text);
	finding->title = cw_strdup("Training waits for a slow data loader");
	finding->evidence = cw_format(
		"The loop waited %s for its batches%s.%s%s", cw_text_duration(waited_ns).text, each,
		idle, loads_itself ? " It prepares them itself, between its steps." : "");
	finding->advice = cw_format(
		"%s, and set persistent_workers=True. Do the costly decoding or preprocessing "
		"once, ahead of training, and keep the data on a local disk.",
		loads_itself ? "Load in the background with DataLoader(num_workers=4) or more"
			     : "Give the DataLoader more num_workers");
}

void cw_find_slow_loader(struct cw_inquiry *inquiry)
{
	const struct cw_span_total *region = find_region(inquiry);
	const struct cw_thread_time *threads = &inquiry->threads;
	struct cw_map stacks = { 0 };
	uint64_t run_ns = cw_stacks_with(inquiry, &inquiry->profile->whole.stack_weights,
	                                 CW_IN_LOADER, CW_IS_NOT_CODE | CW_IN_IMPORT,
	                                 inquiry->trace->sampling.period_ns, &stacks);
	uint64_t sleep_ns = cw_stacks_with(inquiry, &threads->sleeps[CW_SLEEP_FOR_OTHER].stacks,
	                                   CW_IN_LOADER, 0, 1, &stacks);
	uint64_t ns = (region ? region->durations.total : run_ns + sleep_ns) / inquiry->nr_ranks;
	uint64_t whole_ns = inquiry->nr_gpus ? inquiry->gaps.span_ns / inquiry->nr_gpus
	                                     : inquiry->selection->wall_ns;
	/* While the GPU has work in hand, the wait costs nothing. */
	uint64_t idle_ns = inquiry->gaps.causes[CW_GAP_HOST].ns +
	                   inquiry->gaps.causes[CW_GAP_SYNCHRONISATION].ns +
	                   inquiry->gaps.causes[CW_GAP_UNKNOWN].ns;
	struct cw_finding *finding = cw_add_host_finding(
		inquiry, "slow-data-loader",
		inquiry->nr_gpus ? CW_MIN(ns, idle_ns / inquiry->nr_gpus) : ns, whole_ns);

	if (finding) {
		cw_place_at_span(inquiry, finding, region ? region->name : 0);
		cw_place_at_stacks(inquiry, finding, &stacks);
		describe(inquiry, finding, region, ns, run_ns > sleep_ns && 2 * run_ns > ns);
	}
	cw_map_free(&stacks);
}
