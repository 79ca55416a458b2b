#include "analysis/findings_rules.h"

#include "analysis/mpi_events.h"

#define BRIEF_COLUMNS 60u
#define MAX_QUICK_SPANS 3000000u
/* Samples and the scheduler blur anything shorter. A GPU's own times are exact. */
#define MIN_HOST_NS (20 * CW_NS_PER_MS)
#define MIN_NS (100 * CW_NS_PER_US)

bool cw_matters(const struct cw_inquiry *inquiry, uint64_t ns, uint64_t whole_ns)
{
	uint64_t wall_ns = inquiry->selection->wall_ns;

	ns = CW_MIN(ns, cw_excess(wall_ns, inquiry->claimed_ns));
	return ns >= MIN_NS && ns >= CW_MIN(whole_ns, wall_ns) / 10 && ns >= wall_ns / 100;
}

struct cw_finding *cw_add_finding(struct cw_inquiry *inquiry, const char *rule, uint64_t ns)
{
	ns = CW_MIN(ns, cw_excess(inquiry->selection->wall_ns, inquiry->claimed_ns));
	inquiry->claimed_ns += ns;
	cw_vec_push(inquiry->findings,
	            (struct cw_finding){ rule, .at_stake_ns = ns, .function = "", .file = "" });
	return cw_vec_last(inquiry->findings);
}

struct cw_finding *cw_add_host_finding(struct cw_inquiry *inquiry, const char *rule, uint64_t ns,
                                       uint64_t whole_ns)
{
	static const enum cw_gap_cause causes[] = { CW_GAP_HOST, CW_GAP_UNKNOWN,
		                                    CW_GAP_SYNCHRONISATION, CW_GAP_TINY_KERNELS };
	struct cw_gpu_gaps *gaps = &inquiry->gaps;
	uint64_t open_ns =
		cw_excess(inquiry->selection->wall_ns, gaps->window.last - gaps->window.first);

	for (size_t i = 0; inquiry->nr_gpus && i < CW_COUNT(causes); i++)
		open_ns += gaps->causes[causes[i]].ns / inquiry->nr_gpus;
	ns = CW_MIN(ns, open_ns);
	if (!cw_matters(inquiry, ns, whole_ns) ||
	    (!inquiry->trace->is_imported && ns < MIN_HOST_NS))
		return NULL;

	uint64_t rest_ns = ns * inquiry->nr_gpus;

	for (size_t i = 0; i < CW_COUNT(causes); i++) {
		uint64_t taken_ns = CW_MIN(rest_ns, gaps->causes[causes[i]].ns);

		gaps->causes[causes[i]].ns -= taken_ns;
		rest_ns -= taken_ns;
	}
	return cw_add_finding(inquiry, rule, ns);
}

void cw_place_at_frame(const struct cw_inquiry *inquiry, struct cw_finding *finding, uint32_t id)
{
	const struct cw_frame *frame = &inquiry->trace->frames.items[id];

	if (!id)
		return;
	finding->function = inquiry->trace->functions.items[frame->function].name;
	finding->file = frame->file;
	finding->line = frame->line;
}

void cw_place_at_span(const struct cw_inquiry *inquiry, struct cw_finding *finding, uint32_t id)
{
	const struct cw_span_name *name = &inquiry->trace->names.items[id];

	if (!id)
		return;
	finding->function = name->text;
	finding->file = name->file ? name->file : "";
	finding->line = name->line;

	/* torch.profiler's "train.py(12): step" */
	const char *number =
		name->category == CW_CATEGORY_PYTHON ? strstr(name->text, ".py(") : NULL;
	const char *end = number ? strstr(number, "): ") : NULL;

	if (!end)
		return;
	number += strlen(".py");
	finding->file = cw_trace_text(inquiry->selection->trace,
	                              cw_cursor_of(name->text, (size_t)(number - name->text)));
	finding->line = (uint32_t)strtoul(number + 1, NULL, 10);
	finding->function = end + strlen("): ");
}

struct cw_heaviest cw_place_at_stacks(struct cw_inquiry *inquiry, struct cw_finding *finding,
                                      const struct cw_map *stacks)
{
	struct cw_heaviest heaviest = cw_heaviest_own_frame(&inquiry->callers, stacks);

	cw_place_at_frame(inquiry, finding, heaviest.frame);
	return heaviest;
}

uint64_t cw_stacks_with(const struct cw_inquiry *inquiry, const struct cw_map *stacks,
                        unsigned wanted, unsigned unwanted, uint64_t factor, struct cw_map *into)
{
	const struct cw_map_slot *slot;
	uint64_t total = 0;

	for (size_t position = 0; factor && (slot = cw_map_next(stacks, &position));) {
		unsigned traits = inquiry->traits[slot->key];

		if ((wanted && !(traits & wanted)) || traits & unwanted)
			continue;
		cw_map_add(into, slot->key, slot->value * factor);
		total += slot->value * factor;
	}
	return total;
}

/* Of a C++ function: where its template arguments or its parameters begin. */
static size_t stem_length(const char *name)
{
	static const char anonymous[] = "(anonymous namespace)";
	size_t length = strcspn(name, "<(");

	while (cw_text_starts_with(name + length, anonymous))
		length += strlen(anonymous) + strcspn(name + length + strlen(anonymous), "<(");
	if (length >= strlen("operator") &&
	    cw_text_starts_with(name + length - strlen("operator"), "operator()"))
		length += strlen("()");
	return length && name[length - 1] != ' ' && name[length - 1] != '.' ? length : strlen(name);
}

struct cw_brief_name cw_brief(const char *name)
{
	struct cw_brief_name brief;

	if (cw_text_starts_with(name, "void "))
		name += strlen("void ");

	bool is_long = strlen(name) > BRIEF_COLUMNS / 2 && strpbrk(name + strlen(name) - 1, ")>t");
	char *stem = cw_strndup(name, is_long ? stem_length(name) : strlen(name));
	char *printable = cw_text_printable(stem, BRIEF_COLUMNS);

	snprintf(brief.text, sizeof(brief.text), "%s", printable);
	free(printable);
	free(stem);
	return brief;
}

static uint32_t count_cores(const struct cw_selection *selection)
{
	cw_vec_each(fact, &selection->trace->facts)
		if (!strcmp(fact->key, CW_CORES_FACT))
			return (uint32_t)strtoul(fact->text, NULL, 10);
	return 0;
}

static int compare_findings(const void *left, const void *right)
{
	const struct cw_finding *a = left, *b = right;
	int order = CW_ORDER(b->at_stake_ns, a->at_stake_ns);

	return order ? order : strcmp(a->title, b->title);
}

static void free_finding(struct cw_finding *finding)
{
	free(finding->title);
	free(finding->evidence);
	free(finding->advice);
}

static void apply_rules(struct cw_inquiry *inquiry)
{
	struct cw_thread_time_request request = {
		inquiry->profile,
		inquiry->traits,
		inquiry->gaps.window,
		inquiry->nr_cores,
		.finds_serial = !inquiry->known.openmp->count && !inquiry->nr_gpus,
	};

	cw_thread_time_compute(&inquiry->threads, &request);
	cw_find_throttling(inquiry);
	cw_find_slow_loader(inquiry);
	cw_find_in_mpi(inquiry);
	cw_find_in_openmp(inquiry);
	cw_find_in_threads(inquiry);
	cw_find_on_gpus(inquiry);
	cw_find_hot_spots(inquiry);
	cw_thread_time_free(&inquiry->threads);
}

/* Works out what the caller did not have, and applies the rules. */
static int inquire(struct cw_inquiry *inquiry, struct cw_error *error)
{
	const struct cw_selection *selection = inquiry->selection;
	struct cw_known_results *known = &inquiry->known;
	cw_openmp_region_vec openmp = { 0 };
	struct cw_mpi_waits waits = { 0 };
	struct cw_ranks ranks = { 0 };
	int result = 0;

	if (!known->openmp && cw_trace_has_category(inquiry->trace, CW_CATEGORY_OPENMP))
		openmp = cw_openmp_regions(selection);
	/* A team could only do these together. */
	if (!known->mpi_waits && cw_trace_has_mpi(inquiry->trace) && !inquiry->trace->team) {
		cw_ranks_compute(&ranks, selection);
		result = cw_mpi_waits_compute(&waits, selection, error);
	}
	known->openmp = known->openmp ? known->openmp : &openmp;
	known->mpi_waits = known->mpi_waits ? known->mpi_waits : &waits;
	known->ranks = known->ranks ? known->ranks : &ranks;
	if (!result && inquiry->trace->devices.count > 1)
		result = cw_gpu_gaps_compute(&inquiry->gaps, selection, error);
	inquiry->nr_gpus = inquiry->gaps.idle.devices.count;
	if (!result)
		apply_rules(inquiry);
	cw_gpu_gaps_free(&inquiry->gaps);
	cw_openmp_regions_free(&openmp);
	cw_mpi_waits_free(&waits);
	cw_ranks_free(&ranks);
	*known = (struct cw_known_results){ 0 };
	return result;
}

int cw_findings_compute(cw_findings *findings, const struct cw_profile *profile,
                        const struct cw_known_results *known, struct cw_error *error)
{
	const struct cw_selection *selection = profile->selection;
	cw_u32_vec ranks = cw_ranks_list(selection);
	uint16_t *traits = cw_stack_traits(selection->trace);
	struct cw_inquiry inquiry = {
		.profile = profile,
		.selection = selection,
		.trace = selection->trace,
		.known = known ? *known : (struct cw_known_results){ 0 },
		.callers.trace = selection->trace,
		.traits = traits,
		.nr_cores = count_cores(selection),
		.nr_ranks = (uint32_t)CW_MAX(ranks.count, 1),
		.findings = findings,
	};

	*findings = (cw_findings){ 0 };

	int result = 0;

	if (selection->trace->experiments.list.count)
		cw_find_in_experiments(&inquiry);
	else
		result = inquire(&inquiry, error);
	cw_vec_sort(findings, compare_findings);
	while (findings->count > CW_MAX_FINDINGS ||
	       (findings->count && !cw_vec_last(findings)->at_stake_ns))
		free_finding(&findings->items[--findings->count]);

	cw_callers_free(&inquiry.callers);
	cw_vec_free(&ranks);
	free(traits);
	return result;
}

bool cw_findings_are_slow(const struct cw_profile *profile)
{
	uint64_t nr_spans = 0;

	cw_vec_each(span, &profile->whole.spans)
		nr_spans += (*span)->durations.count;
	return profile->selection->trace->devices.count > 1 && nr_spans > MAX_QUICK_SPANS;
}

void cw_findings_free(cw_findings *findings)
{
	cw_vec_each(finding, findings)
		free_finding(finding);
	cw_vec_free(findings);
}
