/* Where the time that no fault explains goes: one function, one kernel, one wait, or imports. */
#include "analysis/collectives.h"
#include "analysis/findings_rules.h"

#define MIN_SAMPLES 30u
#define HOT_PERCENT 35
/* Less will do for one that is this many times as heavy as the next. */
#define STANDS_OUT_PERCENT 15
#define STANDS_OUT_FACTOR 3
/* Beside faults, it takes this many times their time to be worth a mention. */
#define GIVES_WAY_FACTOR 4
#define BUSY_PERCENT 80
#define MIN_IMPORT_NS (200 * CW_NS_PER_MS)

static bool is_hot(uint64_t weight, uint64_t next_weight, uint64_t total)
{
	return cw_share(weight, total) >= HOT_PERCENT ||
	       (cw_share(weight, total) >= STANDS_OUT_PERCENT &&
	        weight >= STANDS_OUT_FACTOR * next_weight);
}

/* People know libc by the function that they call: exp(), and not its variant for this CPU. */
static uint32_t entry_of(const struct cw_trace *trace, uint32_t leaf)
{
	uint32_t module = cw_stack_location(trace, leaf)->module;
	const char *name = cw_text_basename(trace->modules.items[module].path);

	if (!cw_text_starts_with(name, "libc.so") && !cw_text_starts_with(name, "libm.so"))
		return leaf;
	for (uint32_t stack = leaf, parent; (parent = trace->stacks.items[stack].parent);
	     stack = parent)
		if (cw_stack_location(trace, parent)->module != module)
			return stack;
	return leaf;
}

/* A system call counts for the function that made it. Imports have a rule of their own. */
static uint32_t leaf_function(const struct cw_inquiry *inquiry, uint32_t stack)
{
	if (inquiry->traits[stack] & CW_IN_IMPORT)
		return 0;
	if (inquiry->traits[stack] & CW_IN_KERNEL)
		stack = inquiry->trace->stacks.items[stack].parent;

	const struct cw_trace *trace = inquiry->trace;
	uint32_t function = stack ? cw_stack_function_id(trace, entry_of(trace, stack)) : 0;

	/* Our own cost is not the user's to tune. */
	return strstr(trace->modules.items[trace->functions.items[function].module].path,
	              "/libcauseway-")
	               ? 0
	               : function;
}

static const char *advice_for(const struct cw_trace *trace, const struct cw_function *function,
                              bool is_own, bool is_in_kernel)
{
	const char *module = trace->modules.items[function->module].path;

	if (is_in_kernel)
		return "Most of it is spent in the operating system, on system calls or on "
		       "touching "
		       "new memory. Make fewer and larger calls, and reuse buffers.";
	if (!is_own)
		return "It is library code, so call it less often or on less data. `causeway "
		       "report "
		       "--tree` shows who calls it.";
	if (cw_text_ends_with(module, ".py"))
		return "Do less in it, cache its results, or hand its loop to NumPy or Numba. "
		       "`causeway report --lines` shows its slow lines.";
	return "Call it less often or find a cheaper algorithm, and check that it is built with "
	       "-O2. "
	       "`causeway report --lines` shows its slow lines.";
}

/* As a lambda is into std::thread's code, whose name would say nothing. */
static bool is_inlined_from_elsewhere(const struct cw_trace *trace, uint32_t stack, uint32_t frame)
{
	const struct cw_location *location = cw_stack_location(trace, stack);
	uint32_t outermost = location->first_frame + location->nr_frames - 1;

	return frame >= location->first_frame && frame < outermost &&
	       trace->frames.items[frame].file != trace->frames.items[outermost].file;
}

static void add_hot_function(struct cw_inquiry *inquiry, struct cw_map_slot hot, uint64_t total,
                             uint64_t ns)
{
	const struct cw_trace *trace = inquiry->trace;
	const struct cw_function *function = &trace->functions.items[hot.key];
	struct cw_finding *finding = cw_add_finding(inquiry, "hot-function", ns);
	struct cw_map frames = { 0 };
	const struct cw_map_slot *slot;
	uint64_t in_kernel = 0, own = 0, inlined = 0;

	for (size_t position = 0; (slot = cw_map_next(&inquiry->threads.work, &position));) {
		uint32_t stack = (uint32_t)slot->key;

		if (leaf_function(inquiry, stack) != hot.key)
			continue;

		uint32_t frame = cw_own_frame(&inquiry->callers, stack);
		uint32_t module =
			trace->functions.items[trace->frames.items[frame].function].module;

		cw_map_add(&frames, frame, slot->value);
		in_kernel += inquiry->traits[stack] & CW_IN_KERNEL ? slot->value : 0;
		own += module == function->module ? slot->value : 0;
		inlined += is_inlined_from_elsewhere(trace, stack, frame) ? slot->value : 0;
	}

	struct cw_heaviest heaviest = cw_heaviest_frame(trace, &frames);
	uint32_t frame = heaviest.frame;
	bool is_own = 2 * own > hot.value;
	char *caller = is_own || !frame
	                       ? cw_strdup("")
	                       : cw_format(", mostly for %s", cw_brief_frame(inquiry, frame).text);

	if (10 * CW_MIN(inlined, heaviest.weight) >= 9 * hot.value)
		function = &trace->functions.items[trace->frames.items[frame].function];
	finding->function = function->name;
	cw_place_at_frame(inquiry, finding, frame);
	finding->title =
		cw_format("%s%s is a hot function: %.0f%% of the CPU's work%s",
	                  function->lacks_symbol ? "The code at " : "",
	                  cw_brief(function->name).text, cw_share(hot.value, total), caller);
	finding->evidence =
		cw_format("It ran for %s of %s, not counting the functions that it calls.",
	                  cw_text_duration(hot.value * trace->sampling.period_ns).text,
	                  cw_text_duration(total * trace->sampling.period_ns).text);
	finding->advice = cw_strdup(advice_for(trace, function, is_own, 2 * in_kernel > hot.value));
	cw_map_free(&frames);
	free(caller);
}

static void find_hot_functions(struct cw_inquiry *inquiry, uint64_t faults_ns)
{
	const struct cw_thread_time *threads = &inquiry->threads;
	struct cw_map weights = { 0 };
	const struct cw_map_slot *slot;
	uint64_t total = 0;

	for (size_t position = 0; (slot = cw_map_next(&threads->work, &position));) {
		total += slot->value;
		cw_map_add(&weights, leaf_function(inquiry, (uint32_t)slot->key), slot->value);
	}
	cw_map_remove(&weights, 0);

	uint64_t work_ns = CW_MIN(cw_excess(threads->busy_ns, faults_ns),
	                          total * inquiry->trace->sampling.period_ns);

	for (uint64_t rest = total; weights.count;) {
		struct cw_map_slot hot = cw_heaviest_entry(&weights);
		uint64_t ns = cw_scaled(work_ns, hot.value, total);

		cw_map_remove(&weights, hot.key);
		if (hot.value < MIN_SAMPLES || ns < GIVES_WAY_FACTOR * faults_ns ||
		    !is_hot(hot.value, rest < total ? total : cw_heaviest_entry(&weights).value,
		            total) ||
		    !cw_matters(inquiry, ns, CW_MAX(threads->busy_ns, inquiry->claimed_ns)))
			break;
		add_hot_function(inquiry, hot, total, ns);
		rest -= hot.value;
	}
	cw_map_free(&weights);
}

static void find_hot_kernel(struct cw_inquiry *inquiry, uint64_t faults_ns)
{
	const struct cw_span_total *hot = NULL;
	uint64_t total_ns = 0, next_ns = 0;

	cw_vec_each(span, &inquiry->profile->whole.spans) {
		if (inquiry->trace->names.items[(*span)->name].category != CW_CATEGORY_KERNEL)
			continue;
		total_ns += (*span)->durations.total;
		if (hot && !next_ns)
			next_ns = (*span)->durations.total;
		hot = hot ? hot : *span;
	}
	/* If the GPU is kept busy, only its kernels are left to look at. */
	bool is_busy = !faults_ns && cw_share(total_ns, inquiry->gaps.span_ns) >= BUSY_PERCENT;

	if (!hot || !inquiry->nr_gpus ||
	    !(is_busy || is_hot(hot->durations.total, next_ns, total_ns)))
		return;

	/* Kernels that overlap share the time. */
	uint64_t ns =
		cw_scaled(CW_MIN(total_ns, inquiry->gaps.span_ns), hot->durations.total, total_ns) /
		inquiry->nr_gpus;

	if (ns < GIVES_WAY_FACTOR * faults_ns ||
	    !cw_matters(inquiry, ns, inquiry->gaps.span_ns / inquiry->nr_gpus))
		return;

	struct cw_finding *finding = cw_add_finding(inquiry, "hot-kernel", ns);

	cw_place_at_span(inquiry, finding, hot->name);
	finding->title = cw_format("One kernel is %.0f%% of the GPU's work: %s",
	                           cw_share(hot->durations.total, total_ns),
	                           cw_brief_span(inquiry, hot->name).text);
	finding->evidence = cw_format(
		"It ran %s %s, for %s on average and %s in all.%s",
		cw_text_count(hot->durations.count).text,
		cw_text_plural(hot->durations.count, "time", "times"),
		cw_text_duration(cw_distribution_mean(&hot->durations)).text,
		cw_text_duration(hot->durations.total).text,
		is_busy ? " The GPU is kept busy, so faster CPU code will not help." : "");
	finding->advice = cw_strdup(cw_is_communication(&inquiry->trace->names.items[hot->name])
	                                    ? "It exchanges data between GPUs, and includes "
	                                      "waiting for the others. Overlap "
	                                      "it with computing, or send less. All ranks' traces, "
	                                      "read together, show who "
	                                      "comes late."
	                                    : "Run it less often or in lower precision, or tune it "
	                                      "with Nsight Compute or "
	                                      "rocprof-compute. `causeway whatif --speedup` "
	                                      "predicts what that would gain.");
}

static void find_waiting(struct cw_inquiry *inquiry, uint64_t faults_ns)
{
	const struct cw_sleep_total *sleep = &inquiry->threads.sleeps[CW_SLEEP_FOR_OTHER];
	uint64_t wall_ns = inquiry->selection->wall_ns;

	if (inquiry->nr_gpus || 3 * sleep->elapsed_ns < wall_ns ||
	    sleep->elapsed_ns < GIVES_WAY_FACTOR * faults_ns)
		return;

	struct cw_finding *finding =
		cw_add_host_finding(inquiry, "waiting", sleep->elapsed_ns, wall_ns);

	if (!finding)
		return;

	struct cw_heaviest place = cw_place_at_stacks(inquiry, finding, &sleep->stacks);
	char *most = place.frame ? cw_format(" %.0f%% of that was in %s.",
	                                     cw_share(place.weight, place.total),
	                                     cw_brief_frame(inquiry, place.frame).text)
	                         : cw_strdup("");

	finding->title = cw_strdup("The program spends its time waiting, not computing");
	finding->evidence = cw_format("For about %s it slept, or waited for a disk, the network or "
	                              "another program, and no thread ran.%s",
	                              cw_text_duration(finding->at_stake_ns).text, most);
	finding->advice =
		cw_strdup("Faster code will not help. Make fewer and larger requests, or "
	                  "several at once. `causeway run --wall` shows every thread's waits.");
	free(most);
}

static void find_imports(struct cw_inquiry *inquiry)
{
	const struct cw_thread_time *threads = &inquiry->threads;
	struct cw_map stacks = { 0 };
	uint64_t ns = cw_stacks_with(inquiry, &threads->work, CW_IN_IMPORT, 0,
	                             inquiry->trace->sampling.period_ns, &stacks) /
	              inquiry->nr_ranks;

	ns = CW_MIN(ns, threads->busy_ns);
	if (ns >= MIN_IMPORT_NS &&
	    3 * ns > threads->busy_ns + threads->sleeps[CW_SLEEP_FOR_OTHER].elapsed_ns &&
	    cw_matters(inquiry, ns, 0)) {
		struct cw_finding *finding = cw_add_finding(inquiry, "slow-imports", ns);

		cw_place_at_stacks(inquiry, finding, &stacks);
		finding->title = cw_strdup("Importing Python modules takes much of the run");
		finding->evidence = cw_format("They took %s. That does not grow with the work.",
		                              cw_text_duration(ns).text);
		finding->advice =
			cw_strdup("Import large packages only where they are needed. If real "
		                  "runs are longer, leave the start out with --from.");
	}
	cw_map_free(&stacks);
}

void cw_find_hot_spots(struct cw_inquiry *inquiry)
{
	uint64_t faults_ns = inquiry->claimed_ns;

	find_hot_kernel(inquiry, faults_ns);
	find_waiting(inquiry, faults_ns);
	find_hot_functions(inquiry, faults_ns);
	if (!inquiry->findings->count)
		find_imports(inquiry);
}
