#include "analysis/openmp_offload.h"

#include "analysis/rows.h"

/* A call of a GPU's API that OpenMP made for an operation. */
struct driver_call {
	uint64_t correlation;
	uint32_t process, total;
};

struct gatherer {
	struct cw_sink sink;
	const struct cw_trace *trace;
	uint8_t *events;
	uint32_t *totals_by_name; /* the same for an operation and its call; 0 for other names */
	cw_offload_vec totals;
	CW_ROWS(struct driver_call) calls;
};

static enum cw_openmp_role role_of(const struct gatherer *gatherer, uint32_t name)
{
	uint8_t event = gatherer->events[name];

	return event == CW_OMP_NR_EVENTS ? CW_OMP_WORKS : cw_openmp_events[event].role;
}

static void make_totals(struct gatherer *gatherer)
{
	const struct cw_trace *trace = gatherer->trace;
	struct cw_intern keys = { 0 };

	for (uint32_t id = 0; id < trace->names.count; id++) {
		enum cw_openmp_role role = role_of(gatherer, id);

		if (role != CW_OMP_OFFLOADS && role != CW_OMP_ON_DEVICE)
			continue;

		char *key = cw_format("%d%s", gatherer->events[id] + (role == CW_OMP_OFFLOADS),
		                      cw_openmp_site_of(&trace->names.items[id]));
		uint32_t place = gatherer->totals_by_name[id] = cw_intern_text(&keys, key, NULL);
		struct cw_offload_total *total = cw_vec_at(&gatherer->totals, place);

		if (role == CW_OMP_ON_DEVICE || !total->name)
			total->name = id;
		free(key);
	}
	cw_intern_free(&keys);
}

static void keep_most(uint64_t *most, int64_t value)
{
	if (value > 0 && (uint64_t)value > *most)
		*most = (uint64_t)value;
}

static void add_span(struct gatherer *gatherer, const struct cw_span *span)
{
	struct cw_offload_total *total =
		&gatherer->totals.items[gatherer->totals_by_name[span->name]];

	keep_most(&total->requested_teams,
	          cw_annotation_integer(span->annotations, "requested_teams"));
	keep_most(&total->granted_teams, cw_annotation_integer(span->annotations, "granted_teams"));
	if (role_of(gatherer, span->name) == CW_OMP_ON_DEVICE) {
		total->device_ns += span->end_ns - span->start_ns;
		return;
	}
	total->count++;
	total->host_ns += span->end_ns - span->start_ns;
	total->bytes += (uint64_t)cw_annotation_integer(span->annotations, "bytes");
}

static struct driver_call call_of(const struct gatherer *gatherer, const struct cw_span *span)
{
	return (struct driver_call){ span->correlation,
		                     gatherer->trace->tracks.items[span->track].process,
		                     gatherer->totals_by_name[span->parent] };
}

static void add_host_side(struct cw_sink *sink, struct cw_span *spans, size_t count)
{
	struct gatherer *gatherer = (struct gatherer *)sink;

	for (const struct cw_span *span = spans; span < spans + count; span++)
		if (gatherer->totals_by_name[span->name])
			add_span(gatherer, span);
		else if (gatherer->totals_by_name[span->parent] && span->correlation &&
		         gatherer->trace->names.items[span->name].category == CW_CATEGORY_GPU_API)
			cw_rows_push(&gatherer->calls, call_of(gatherer, span));
}

static int compare_calls(const void *left, const void *right)
{
	const struct driver_call *a = left, *b = right;

	return a->process != b->process ? CW_ORDER(a->process, b->process)
	                                : CW_ORDER(a->correlation, b->correlation);
}

static void add_device_side(struct cw_sink *sink, struct cw_span *spans, size_t count)
{
	struct gatherer *gatherer = (struct gatherer *)sink;
	const struct cw_trace *trace = gatherer->trace;

	for (const struct cw_span *span = spans; span < spans + count; span++) {
		if (!cw_category_is_gpu_work(trace->names.items[span->name].category))
			continue;

		struct driver_call wanted = call_of(gatherer, span);
		const struct driver_call *call =
			bsearch(&wanted, gatherer->calls.items, gatherer->calls.count,
		                sizeof(wanted), compare_calls);

		if (!call)
			continue;

		struct cw_offload_total *total = &gatherer->totals.items[call->total];

		if (!total->is_from_back_end)
			total->device_ns = 0;
		total->is_from_back_end = true;
		total->device_ns += span->end_ns - span->start_ns;
		keep_most(&total->granted_teams, trace->shapes.items[span->shape].grid[0]);
	}
}

static int compare_totals(const void *left, const void *right)
{
	const struct cw_offload_total *a = left, *b = right;

	if (!a->count != !b->count)
		return CW_ORDER(b->count, a->count);
	if (a->device_ns != b->device_ns)
		return CW_ORDER(b->device_ns, a->device_ns);
	return CW_ORDER(a->name, b->name);
}

cw_offload_vec cw_offload_totals(const struct cw_selection *selection)
{
	const struct cw_trace *trace = selection->trace;
	struct gatherer gatherer = { { .spans = add_host_side },
		                     trace,
		                     cw_openmp_classify(trace),
		                     cw_alloc(trace->names.count, sizeof(uint32_t)) };
	struct cw_sink *sink = &gatherer.sink;

	make_totals(&gatherer);
	if (gatherer.totals.count)
		cw_selection_read(selection, &sink, 1);
	if (gatherer.calls.count) {
		cw_vec_sort(&gatherer.calls, compare_calls);
		sink->spans = add_device_side;
		cw_selection_read(selection, &sink, 1);
	}
	cw_vec_sort(&gatherer.totals, compare_totals);
	while (gatherer.totals.count && !cw_vec_last(&gatherer.totals)->count)
		gatherer.totals.count--;
	cw_rows_free(&gatherer.calls);
	free(gatherer.totals_by_name);
	free(gatherer.events);
	return gatherer.totals;
}
