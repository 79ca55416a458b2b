#include "import/chrome.h"

#include "base/text.h"

/* Kineto's categories, old and new, and those of our own export. Others are regions. */
static const struct {
	const char *text;
	enum cw_category category;
} categories[] = {
	{ "cpu_op", CW_CATEGORY_REGION },
	{ "python_function", CW_CATEGORY_PYTHON },
	{ "cuda_runtime", CW_CATEGORY_GPU_API },
	{ "kernel", CW_CATEGORY_KERNEL },
	{ "cuda_driver", CW_CATEGORY_GPU_API },
	{ "gpu_memcpy", CW_CATEGORY_COPY },
	{ "gpu_memset", CW_CATEGORY_MEMSET },
	{ "Runtime", CW_CATEGORY_GPU_API },
	{ "Kernel", CW_CATEGORY_KERNEL },
	{ "Memcpy", CW_CATEGORY_COPY },
	{ "Memset", CW_CATEGORY_MEMSET },
	{ "xpu_runtime", CW_CATEGORY_GPU_API },
	{ "mtia_runtime", CW_CATEGORY_GPU_API },
	{ "privateuse1_runtime", CW_CATEGORY_GPU_API },
	{ "privateuse1_driver", CW_CATEGORY_GPU_API },
};

static enum cw_category category_of(const struct cw_chrome_event *event)
{
	struct cw_slice text = cw_slice_of_buf(&event->category);

	for (size_t i = 0; i < CW_COUNT(categories); i++)
		if (cw_slice_is(text, categories[i].text))
			return categories[i].category;
	for (enum cw_category category = 0; category < CW_NR_CATEGORIES; category++)
		if (cw_slice_is(text, cw_category_name(category)))
			return category;
	return CW_CATEGORY_REGION;
}

void cw_chrome_init(struct cw_chrome *chrome, struct cw_builder *builder)
{
	*chrome =
		(struct cw_chrome){ builder, .first_track = (uint32_t)builder->trace->tracks.count,
		                    .first_process = (uint32_t)builder->trace->processes.count,
		                    .kineto = { .rank = -1, .launching_pid = CW_MAIN_PID } };
	cw_chrome_event_init(&chrome->event);
}

static bool is_async(const struct cw_chrome_event *event)
{
	return strchr("beSF", event->phase);
}

/* Leaves the annotations in the event's `others`. */
static struct cw_span begin_span(struct cw_chrome *chrome)
{
	struct cw_chrome_event *event = &chrome->event;
	enum cw_category category = category_of(event);
	struct cw_span span = {
		.start_ns = cw_chrome_ns(event),
		.name = cw_builder_name(chrome->builder, category, cw_slice_of_buf(&event->name)),
	};

	if (cw_category_is_of_gpu(category)) {
		cw_kineto_fill_span(chrome, category, &span);
		return span;
	}
	cw_buf_append(&event->others, event->known.items, event->known.count);

	/* Kineto gives no pid for the Python threads that began before it did. */
	int64_t pid = category == CW_CATEGORY_PYTHON && !event->pid ? CW_MAIN_PID : event->pid;

	span.track = is_async(event)
	                     ? cw_builder_ranges(chrome->builder, cw_chrome_process(chrome, pid))
	                     : cw_chrome_thread(chrome, pid);
	return span;
}

static void end_span(struct cw_chrome *chrome, struct cw_span span, uint64_t end_ns,
                     const cw_buf *annotations)
{
	span.end_ns = end_ns;
	chrome->last_ns = CW_MAX(chrome->last_ns, end_ns);
	if (end_ns < span.start_ns)
		cw_builder_skip(chrome->builder, chrome->event.line,
		                "the event ends before it starts");
	else
		cw_builder_span(chrome->builder, &span, annotations);
}

/* An end belongs to the last beginning of its thread, or, if async, of its category and id. */
static uint64_t pairing_key(const struct cw_chrome_event *event)
{
	struct cw_slice category = cw_slice_of_buf(&event->category);
	uint64_t parts[3] = { (uint64_t)event->pid, (uint64_t)event->tid };

	if (is_async(event)) {
		parts[1] = (uint64_t)event->id;
		parts[2] = cw_hash_bytes(category.at, category.size);
	}
	return cw_hash_bytes(parts, sizeof(parts));
}

static void take_beginning(struct cw_chrome *chrome)
{
	struct cw_begun_span *begun = cw_new(struct cw_begun_span);
	uint64_t key = pairing_key(&chrome->event);

	begun->span = begin_span(chrome);
	begun->outer = cw_map_get_pointer(&chrome->begun, key);
	cw_buf_append(&begun->annotations, chrome->event.others.items, chrome->event.others.count);
	cw_map_put(&chrome->begun, key, (uintptr_t)begun);
}

/* Returns the one around it. */
static struct cw_begun_span *end_begun(struct cw_chrome *chrome, struct cw_begun_span *begun,
                                       uint64_t ns)
{
	struct cw_begun_span *outer = begun->outer;

	end_span(chrome, begun->span, ns, &begun->annotations);
	cw_vec_free(&begun->annotations);
	free(begun);
	return outer;
}

static void take_end(struct cw_chrome *chrome)
{
	const struct cw_chrome_event *event = &chrome->event;
	uint64_t key = pairing_key(event);
	struct cw_begun_span *begun = (void *)(uintptr_t)cw_map_remove(&chrome->begun, key);

	if (!begun) {
		cw_builder_skip(chrome->builder, event->line, "the event ends what never began");
		return;
	}
	cw_buf_append(&begun->annotations, event->others.items, event->others.count);
	if ((begun = end_begun(chrome, begun, cw_chrome_ns(event))))
		cw_map_put(&chrome->begun, key, (uintptr_t)begun);
}

/* Each argument is a series. */
static void take_counter(struct cw_chrome *chrome)
{
	struct cw_chrome_event *event = &chrome->event;
	uint32_t process = cw_chrome_process(chrome, event->pid);
	size_t name_bytes = event->name.count;
	struct cw_annotation_view view;

	cw_buf_append(&event->others, event->known.items, event->known.count);
	for (struct cw_cursor in = cw_buf_cursor(&event->others); cw_annotation_next(&in, &view);) {
		if (view.type == CW_VALUE_TEXT)
			continue;
		event->name.count = name_bytes;
		if (!cw_slice_is(cw_slice_of_cursor(view.key), "value")) {
			cw_vec_push(&event->name, ' ');
			cw_buf_append(&event->name, view.key.at, cw_cursor_left(&view.key));
		}
		cw_builder_value(chrome->builder,
		                 cw_builder_counter(chrome->builder, process,
		                                    cw_slice_of_buf(&event->name), ""),
		                 cw_chrome_ns(event),
		                 view.type == CW_VALUE_REAL ? view.real : (double)view.integer);
	}
}

static void take_timed_event(struct cw_chrome *chrome)
{
	const struct cw_chrome_event *event = &chrome->event;
	uint64_t ns = cw_chrome_ns(event);

	chrome->last_ns = CW_MAX(chrome->last_ns, ns);
	if (event->phase == 'X' && !event->has_duration)
		cw_builder_skip(chrome->builder, event->line, "the event has no \"dur\"");
	else if (event->phase == 'X')
		end_span(chrome, begin_span(chrome),
		         event->duration_ns < 0 ? 0 : ns + (uint64_t)event->duration_ns,
		         &event->others);
	else if (strchr("BbS", event->phase))
		take_beginning(chrome);
	else if (strchr("EeF", event->phase))
		take_end(chrome);
	else if (strchr("iInR", event->phase))
		cw_builder_mark(chrome->builder, cw_chrome_thread(chrome, event->pid),
		                cw_builder_name(chrome->builder, CW_CATEGORY_REGION,
		                                cw_slice_of_buf(&event->name)),
		                ns);
	else if (event->phase == 'C')
		take_counter(chrome);
	else /* Flows are only arrows between spans. */
		chrome->nr_unread += !strchr("stf", event->phase);
}

void cw_chrome_read_events(struct cw_chrome *chrome, struct cw_scanner *scanner)
{
	struct cw_chrome_event *event = &chrome->event;

	if (cw_scan_peek(scanner) != '[')
		cw_scan_fail(scanner, "traceEvents must be an array");
	cw_scan_each_item(scanner) {
		if (!cw_chrome_event_read(event, scanner) || (!event->phase && !event->has_time))
			continue;
		chrome->nr_events += event->phase != 0;
		if (event->ns <= -CW_CHROME_BIAS_NS || event->ns >= CW_CHROME_BIAS_NS)
			cw_scan_fail(scanner, "ts is too large for microseconds");
		else if (event->phase == 'M')
			cw_chrome_take_metadata(chrome);
		else if (!event->phase || !event->has_time)
			cw_builder_skip(chrome->builder, event->line, "the event has no \"%s\"",
			                event->phase ? "ts" : "ph");
		else if (!cw_rocprof_take_event(chrome) && !cw_kineto_take_event(chrome))
			take_timed_event(chrome);
	}
}

static void end_open_spans(struct cw_chrome *chrome)
{
	const struct cw_map_slot *slot;
	uint64_t count = 0;

	for (size_t position = 0; (slot = cw_map_next(&chrome->begun, &position));)
		for (struct cw_begun_span *begun = (void *)(uintptr_t)slot->value; begun; count++)
			begun = end_begun(chrome, begun, chrome->last_ns);
	if (count)
		cw_trace_problem(chrome->builder->trace, false,
		                 "%s: %s %s no end, so the end of the trace is taken",
		                 chrome->builder->file, cw_text_count(count).text,
		                 cw_text_plural(count, "span has", "spans have"));
}

void cw_chrome_finish(struct cw_chrome *chrome)
{
	struct cw_builder *builder = chrome->builder;

	end_open_spans(chrome);
	cw_kineto_finish(chrome);
	for (size_t id = chrome->first_track; id < builder->times.count; id++)
		builder->times.items[id].offset_ns = chrome->kineto.base_ns - CW_CHROME_BIAS_NS;
	cw_rocprof_finish(chrome);
	if (chrome->nr_unread)
		cw_trace_problem(builder->trace, false,
		                 "%s: samples, objects and memory dumps are not read (%s events)",
		                 builder->file, cw_text_count(chrome->nr_unread).text);
	cw_chrome_event_free(&chrome->event);
	cw_intern_free(&chrome->lane_keys);
	cw_vec_free(&chrome->lanes);
	cw_map_free(&chrome->process_names);
	cw_map_free(&chrome->thread_names);
	cw_map_free(&chrome->processes);
	cw_map_free(&chrome->begun);
}
