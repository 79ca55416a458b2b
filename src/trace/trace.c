#include "trace/trace.h"

#include <sched.h>

#define MAX_READERS 16u
#define MAX_PROBLEMS 1000u
#define MAX_SHAPES (1u << 28)

const char *cw_category_name(enum cw_category category)
{
	static const char *const names[] = {
		"region", "function", "python", "openmp", "mpi",    "pthread",
		"kokkos", "gpu-api",  "kernel", "copy",   "memset", "barrier",
	};

	_Static_assert(CW_COUNT(names) == CW_NR_CATEGORIES, "each category needs a name");
	return names[category];
}

bool cw_trace_has_category(const struct cw_trace *trace, enum cw_category category)
{
	for (size_t id = 1; id < trace->names.count; id++)
		if (trace->names.items[id].category == category)
			return true;
	return false;
}

const char *cw_marker_name(enum cw_marker marker)
{
	static const char *const names[CW_NR_MARKERS] = {
		[CW_MARKER_NONE] = "[unknown]",        [CW_MARKER_KERNEL] = "[kernel]",
		[CW_MARKER_TRUNCATED] = "[truncated]", [CW_MARKER_ELIDED] = "[...]",
		[CW_MARKER_STARTUP] = "[startup]",     [CW_MARKER_UNSAMPLED] = "[unsampled]",
		[CW_MARKER_BLOCKED] = "[blocked]",     [CW_MARKER_RUNNABLE] = "[runnable]",
	};

	return names[marker];
}

static uint32_t string_id(struct cw_trace *trace, const char *text)
{
	return cw_intern_text(&trace->strings, text, NULL);
}

static struct cw_device bare_device(uint32_t number)
{
	return (struct cw_device){ number, .rank = -1, .name = "", .architecture = "",
		                   .pci_address = "" };
}

void cw_trace_init(struct cw_trace *trace, const char *path)
{
	*trace = (struct cw_trace){ .command = "", .host = "", .is_complete = true };
	trace->path = cw_intern_copy(&trace->strings, path, strlen(path));
	pthread_mutex_init(&trace->problem_lock, NULL);
	cw_vec_push(&trace->processes,
	            (struct cw_process){ .status = -1, .rank = -1, .command = "" });
	cw_vec_push(&trace->tracks, (struct cw_track){ .name = "", .unit = "" });
	cw_vec_push(&trace->names, (struct cw_span_name){ .text = "" });
	cw_vec_push(&trace->modules, (struct cw_module){ "", "" });
	cw_vec_push(&trace->functions,
	            (struct cw_function){ .name = cw_marker_name(CW_MARKER_NONE) });
	cw_vec_push(&trace->frames, (struct cw_frame){ .file = "" });
	cw_vec_push(&trace->locations, (struct cw_location){ .nr_frames = 1 });
	cw_vec_push(&trace->stacks, (struct cw_stack){ 0 });
	cw_vec_push(&trace->devices, bare_device(0));
	cw_vec_push(&trace->shapes, (struct cw_shape){ 0 });
	cw_vec_push(&trace->code_objects, (struct cw_code_object){ .uri = "" });
}

void cw_trace_close(struct cw_trace *trace)
{
	if (trace->input)
		trace->input->close(trace->input);
	if (trace->copy)
		fclose(trace->copy);
	cw_vec_free(&trace->problems);
	cw_vec_free(&trace->processes);
	cw_vec_free(&trace->tracks);
	cw_vec_free(&trace->names);
	cw_vec_free(&trace->modules);
	cw_vec_free(&trace->functions);
	cw_vec_free(&trace->frames);
	cw_vec_free(&trace->locations);
	cw_vec_free(&trace->stacks);
	cw_vec_free(&trace->devices);
	cw_vec_free(&trace->shapes);
	cw_vec_free(&trace->code_objects);
	cw_counted_code_free(&trace->counted);
	cw_vec_free(&trace->facts);
	cw_vec_free(&trace->clocks);
	cw_experiments_free(&trace->experiments);
	cw_intern_free(&trace->shape_ids);
	cw_map_free(&trace->device_ids);
	cw_intern_free(&trace->strings);
	cw_intern_free(&trace->problem_texts);
	cw_map_free(&trace->name_ids);
	cw_map_free(&trace->module_ids);
	cw_map_free(&trace->function_ids);
	pthread_mutex_destroy(&trace->problem_lock);
}

void cw_trace_problem(struct cw_trace *trace, bool events_lost, const char *format, ...)
{
	va_list arguments;
	bool is_new;

	va_start(arguments, format);
	char *text = cw_vformat(format, arguments);
	va_end(arguments);
	pthread_mutex_lock(&trace->problem_lock);

	uint32_t id =
		cw_intern_text(&trace->problem_texts,
	                       trace->problems.count < MAX_PROBLEMS ? text : "and more", &is_new);

	if (is_new) {
		/* Those that lose events come first. */
		size_t place = events_lost ? trace->nr_losses++ : trace->problems.count;

		cw_vec_push(&trace->problems, NULL);
		memmove(trace->problems.items + place + 1, trace->problems.items + place,
		        (trace->problems.count - 1 - place) * sizeof(const char *));
		trace->problems.items[place] = cw_intern_get(&trace->problem_texts, id);
	}
	trace->is_complete &= !events_lost;
	pthread_mutex_unlock(&trace->problem_lock);
	free(text);
}

static int compare_texts(const void *left, const void *right)
{
	return strverscmp(*(const char *const *)left, *(const char *const *)right);
}

void cw_trace_gather_losses(struct cw_trace *trace)
{
	size_t first = trace->nr_early_losses;
	cw_buf texts = { 0 };

	if (trace->is_imported)
		return;
	for (size_t i = first; i < trace->nr_losses; i++)
		cw_buf_append(&texts, trace->problems.items[i],
		              strlen(trace->problems.items[i]) + 1);
	cw_team_gather(trace->team, &texts);
	for (size_t at = 0; at < texts.count; at += strlen((char *)texts.items + at) + 1)
		cw_trace_problem(trace, true, "%s", (char *)texts.items + at);
	if (trace->nr_losses > first)
		qsort(trace->problems.items + first, trace->nr_losses - first, sizeof(const char *),
		      compare_texts);
	cw_vec_free(&texts);
}

const char *cw_trace_text(struct cw_trace *trace, struct cw_cursor bytes)
{
	return cw_intern_copy(&trace->strings, bytes.at,
	                      strnlen((const char *)bytes.at, cw_cursor_left(&bytes)));
}

/* The id under `key`, which becomes `next_id` if there is none. */
static uint32_t find_id(struct cw_map *ids, uint64_t key, size_t next_id)
{
	if (!cw_map_get(ids, key))
		cw_map_put(ids, key, next_id);
	return (uint32_t)cw_map_get(ids, key);
}

uint32_t cw_trace_name(struct cw_trace *trace, enum cw_category category, const char *text)
{
	uint32_t string = string_id(trace, text);
	uint32_t id = find_id(&trace->name_ids, cw_map_key(category, string), trace->names.count);

	if (id == trace->names.count)
		cw_vec_push(
			&trace->names,
			(struct cw_span_name){ cw_intern_get(&trace->strings, string), category });
	return id;
}

uint32_t cw_trace_module(struct cw_trace *trace, const char *path, const char *build_id)
{
	uint32_t strings[] = { string_id(trace, path), string_id(trace, build_id) };
	uint32_t id = find_id(&trace->module_ids, cw_map_key(strings[0], strings[1]),
	                      trace->modules.count);

	if (id == trace->modules.count)
		cw_vec_push(&trace->modules,
		            (struct cw_module){ cw_intern_get(&trace->strings, strings[0]),
		                                cw_intern_get(&trace->strings, strings[1]) });
	return id;
}

uint32_t cw_trace_function(struct cw_trace *trace, struct cw_function function)
{
	uint32_t string = string_id(trace, function.name);
	uint32_t id = find_id(&trace->function_ids, cw_map_key(function.module, string),
	                      trace->functions.count);

	function.name = cw_intern_get(&trace->strings, string);
	if (id == trace->functions.count)
		cw_vec_push(&trace->functions, function);
	return id;
}

uint32_t cw_trace_device(struct cw_trace *trace, uint32_t owner, uint32_t number)
{
	uint32_t id = find_id(&trace->device_ids, cw_map_key(owner, number), trace->devices.count);

	if (id == trace->devices.count)
		cw_vec_push(&trace->devices, bare_device(number));
	return id;
}

uint32_t cw_trace_shape(struct cw_trace *trace, const struct cw_shape *shape)
{
	if (trace->shapes.count == MAX_SHAPES)
		return 0;

	uint32_t id = cw_intern_bytes(&trace->shape_ids, shape, sizeof(*shape), NULL);

	if (id == trace->shapes.count)
		cw_vec_push(&trace->shapes, *shape);
	return id;
}

void cw_stack_frames(const struct cw_trace *trace, uint32_t stack, cw_u32_vec *frames)
{
	size_t count = 0;

	for (uint32_t at = stack; at; at = trace->stacks.items[at].parent)
		count += cw_stack_location(trace, at)->nr_frames;
	cw_vec_reserve(frames, count);
	frames->count = count;
	for (; stack; stack = trace->stacks.items[stack].parent) {
		const struct cw_location *location = cw_stack_location(trace, stack);

		for (uint32_t i = 0; i < location->nr_frames; i++)
			frames->items[--count] = location->first_frame + i;
	}
}

size_t cw_trace_parallelism(const struct cw_trace *trace)
{
	cpu_set_t allowed;
	size_t cores =
		sched_getaffinity(0, sizeof(allowed), &allowed) ? 1 : (size_t)CPU_COUNT(&allowed);

	return CW_MAX(1, CW_MIN(CW_MIN(cores, MAX_READERS), trace->input->nr_parts / 8));
}

bool cw_reading_next(struct cw_reading *reading, const struct cw_input *input, size_t *part)
{
	size_t end = reading->parts.end ? reading->parts.end : input->nr_parts;

	*part = reading->parts.first + reading->next_part++;
	if (reading->progress && *part < end)
		reading->progress(*part, input->nr_parts);
	return *part < end;
}

struct reader {
	pthread_t thread;
	bool was_started;
	struct cw_trace *trace;
	struct cw_reading *reading;
	struct cw_sink *sink;
};

static void *run_reader(void *context)
{
	const struct reader *reader = context;

	reader->trace->input->read(reader->trace, reader->reading, reader->sink);
	return NULL;
}

void cw_trace_read(struct cw_trace *trace, struct cw_sink *const *sinks, size_t nr_sinks)
{
	cw_trace_read_parts(trace, (struct cw_parts){ 0 }, sinks, nr_sinks);
}

void cw_trace_read_parts(struct cw_trace *trace, struct cw_parts parts,
                         struct cw_sink *const *sinks, size_t nr_sinks)
{
	struct cw_reading reading = { parts, .progress = trace->progress };
	struct reader *readers = cw_alloc(nr_sinks, sizeof(*readers));

	/* A thread that cannot start only leaves more for the others. */
	for (size_t i = 1; i < nr_sinks; i++) {
		readers[i] =
			(struct reader){ .trace = trace, .reading = &reading, .sink = sinks[i] };
		readers[i].was_started =
			!pthread_create(&readers[i].thread, NULL, run_reader, &readers[i]);
	}
	trace->input->read(trace, &reading, sinks[0]);
	for (size_t i = 1; i < nr_sinks; i++)
		if (readers[i].was_started)
			pthread_join(readers[i].thread, NULL);
	if (trace->progress)
		trace->progress(1, 1);
	free(readers);
}
