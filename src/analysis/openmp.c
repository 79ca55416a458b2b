#include "analysis/openmp.h"

/* A recording that claims a larger team is damaged. */
#define MAX_THREADS 65536

struct gatherer {
	struct cw_sink sink;
	const uint8_t *events;
	const uint32_t *regions_by_name; /* for an implicit task's name too */
	struct cw_map places;
	cw_openmp_region_vec regions; /* with the longest work in `imbalance_ns` */
};

const char *cw_openmp_site_of(const struct cw_span_name *name)
{
	const char *site = strstr(name->text, " @ ");

	return site ? site : name->text + strlen(name->text);
}

enum cw_openmp_event cw_openmp_event_of(const struct cw_span_name *name)
{
	if (name->category != CW_CATEGORY_OPENMP)
		return CW_OMP_NR_EVENTS;

	size_t length = (size_t)(cw_openmp_site_of(name) - name->text);
	unsigned event = 0;

	while (event < CW_OMP_NR_EVENTS &&
	       (strlen(cw_openmp_events[event].text) != length ||
	        memcmp(cw_openmp_events[event].text, name->text, length) != 0))
		event++;
	return event;
}

uint8_t *cw_openmp_classify(const struct cw_trace *trace)
{
	uint8_t *events = cw_alloc(trace->names.count, sizeof(*events));

	for (size_t id = 0; id < trace->names.count; id++)
		events[id] = (uint8_t)cw_openmp_event_of(&trace->names.items[id]);
	return events;
}

static uint32_t *link_to_regions(const struct cw_trace *trace, const uint8_t *events)
{
	uint32_t *links = cw_alloc(trace->names.count, sizeof(*links));
	struct cw_intern sites = { 0 };
	cw_u32_vec regions = { 0 }; /* by site */

	for (uint32_t id = 0; id < trace->names.count; id++) {
		if (events[id] != CW_OMP_PARALLEL && events[id] != CW_OMP_IMPLICIT_TASK)
			continue;
		links[id] =
			cw_intern_text(&sites, cw_openmp_site_of(&trace->names.items[id]), NULL);
		if (events[id] == CW_OMP_PARALLEL)
			*cw_vec_at(&regions, links[id]) = id;
	}
	for (uint32_t id = 0; id < trace->names.count; id++)
		links[id] = *cw_vec_at(&regions, links[id]);
	cw_intern_free(&sites);
	cw_vec_free(&regions);
	return links;
}

static struct cw_openmp_region *region_of(struct gatherer *gatherer, uint32_t name, int64_t threads)
{
	if (!name || threads <= 0 || threads > MAX_THREADS)
		return NULL;

	uint64_t key = cw_map_key(name, (uint32_t)threads);

	if (!cw_map_get(&gatherer->places, key)) {
		cw_vec_push(&gatherer->regions,
		            (struct cw_openmp_region){ name, (uint32_t)threads });
		cw_map_put(&gatherer->places, key, gatherer->regions.count);
	}
	return &gatherer->regions.items[cw_map_get(&gatherer->places, key) - 1];
}

/* A span that the selection has cut short still has the annotations of the whole. */
static uint64_t time_of(const uint8_t *annotations, const char *key, uint64_t most_ns)
{
	uint64_t ns = (uint64_t)cw_annotation_integer(annotations, key);

	return CW_MIN(ns, most_ns);
}

static void add_work(struct gatherer *gatherer, uint32_t name, const uint8_t *annotations,
                     uint64_t work_ns)
{
	struct cw_openmp_region *region = region_of(gatherer, gatherer->regions_by_name[name],
	                                            cw_annotation_integer(annotations, "size"));
	uint64_t index = (uint64_t)cw_annotation_integer(annotations, "index");

	if (region && index < region->threads)
		*cw_vec_at(&region->thread_work_ns, index) += work_ns;
}

static void add_instance(struct gatherer *gatherer, const struct cw_span *span)
{
	struct cw_openmp_region *region =
		region_of(gatherer, span->name, cw_annotation_integer(span->annotations, "size"));
	uint64_t ns = span->end_ns - span->start_ns;

	if (!region)
		return;
	region->count++;
	region->total_ns += ns;
	region->imbalance_ns += time_of(span->annotations, "longest_work_ns", ns);
}

static void add_spans(struct cw_sink *sink, struct cw_span *spans, size_t count)
{
	struct gatherer *gatherer = (struct gatherer *)sink;

	for (const struct cw_span *span = spans; span < spans + count; span++) {
		uint64_t ns = span->end_ns - span->start_ns;

		if (gatherer->events[span->name] == CW_OMP_PARALLEL)
			add_instance(gatherer, span);
		else if (gatherer->events[span->name] == CW_OMP_IMPLICIT_TASK)
			add_work(gatherer, span->name, span->annotations,
			         ns - time_of(span->annotations, "wait_ns", ns));
	}
}

/* These tell of tasks that a thread ran at a region's last barrier. */
static void add_points(struct cw_sink *sink, struct cw_point *points, size_t count)
{
	struct gatherer *gatherer = (struct gatherer *)sink;

	for (const struct cw_point *point = points; point < points + count; point++)
		if (point->kind == CW_POINT_NOTE &&
		    gatherer->events[point->name] == CW_OMP_IMPLICIT_TASK)
			add_work(gatherer, point->name, point->annotations,
			         time_of(point->annotations, "work_ns", point->ns));
}

static void merge(struct gatherer *into, struct gatherer *from)
{
	cw_vec_each(part, &from->regions) {
		struct cw_openmp_region *region = region_of(into, part->name, part->threads);

		region->count += part->count;
		region->total_ns += part->total_ns;
		region->imbalance_ns += part->imbalance_ns;
		for (size_t i = 0; i < part->thread_work_ns.count; i++)
			*cw_vec_at(&region->thread_work_ns, i) += part->thread_work_ns.items[i];
	}
	cw_openmp_regions_free(&from->regions);
	cw_map_free(&from->places);
}

/* A team does not compare very short shares, so there the threads' totals have to do. */
static void finish(struct cw_openmp_region *region)
{
	cw_vec_at(&region->thread_work_ns, region->threads - 1);

	const uint64_t *work_ns = region->thread_work_ns.items;

	for (uint32_t i = 0; i < region->threads; i++) {
		region->work_ns += work_ns[i];
		if (work_ns[i] > work_ns[region->busiest])
			region->busiest = i;
		if (work_ns[i] < work_ns[region->idlest])
			region->idlest = i;
	}
	region->wait_ns = cw_excess(region->total_ns * region->threads, region->work_ns);
	region->imbalance_ns = cw_excess(CW_MAX(region->imbalance_ns, work_ns[region->busiest]),
	                                 region->work_ns / region->thread_work_ns.count);
}

static int compare_regions(const void *left, const void *right)
{
	const struct cw_openmp_region *a = left, *b = right;

	if (a->total_ns != b->total_ns)
		return CW_ORDER(b->total_ns, a->total_ns);
	return CW_ORDER(cw_map_key(a->name, a->threads), cw_map_key(b->name, b->threads));
}

cw_openmp_region_vec cw_openmp_regions(const struct cw_selection *selection)
{
	size_t count = cw_trace_parallelism(selection->trace);
	struct gatherer *gatherers = cw_alloc(count, sizeof(*gatherers)), all = { 0 };
	struct cw_sink **sinks = cw_alloc(count, sizeof(struct cw_sink *));
	uint8_t *events = cw_openmp_classify(selection->trace);
	uint32_t *links = link_to_regions(selection->trace, events);

	for (size_t i = 0; i < count; i++) {
		gatherers[i] = (struct gatherer){
			{ .spans = add_spans, .points = add_points, .wants_notes = true },
			events,
			links
		};
		sinks[i] = &gatherers[i].sink;
	}
	cw_selection_read(selection, sinks, count);
	for (size_t i = 0; i < count; i++)
		merge(&all, &gatherers[i]);
	cw_vec_sort(&all.regions, compare_regions);
	/* What is left of an instance that began outside the selection, or never ended. */
	while (all.regions.count && !cw_vec_last(&all.regions)->count) {
		cw_vec_free(&cw_vec_last(&all.regions)->thread_work_ns);
		all.regions.count--;
	}
	cw_vec_each(region, &all.regions)
		finish(region);
	cw_map_free(&all.places);
	free(links);
	free(events);
	free(sinks);
	free(gatherers);
	return all.regions;
}

void cw_openmp_regions_free(cw_openmp_region_vec *regions)
{
	cw_vec_each(region, regions)
		cw_vec_free(&region->thread_work_ns);
	cw_vec_free(regions);
}
