#include "trace/recording_job.h"

#include <inttypes.h>

#include "base/sort.h"
#include "base/text.h"
#include "format/mpi_values.h"

#define MAX_LISTED_RANGES 8u

struct corrector {
	struct cw_sink sink;
	const struct cw_recording_file *file;
	struct cw_sink *next;
};

static uint64_t without_drift(const struct cw_recording_file *file, uint64_t ns)
{
	return ns + (uint64_t)(int64_t)(file->drift * (double)cw_excess(ns, file->offset_ns));
}

static void move_time(const struct cw_recording_file *file, uint64_t old_offset_ns, uint64_t *ns)
{
	*ns = without_drift(file, *ns - old_offset_ns + file->offset_ns);
}

static void move_file(struct cw_trace *trace, struct cw_recording_file *file, uint64_t offset_ns)
{
	uint64_t old_offset_ns = file->offset_ns;
	uint64_t kept_from_ns = CW_MAX(CW_MIN(file->lacks_until_ns, file->end_ns),
	                               file->keep_ns ? cw_excess(file->end_ns, file->keep_ns) : 0);
	const struct cw_map_slot *slot;

	trace->clocks.items[file->index].start_ns = file->offset_ns = offset_ns;
	trace->wall_ns = CW_MAX(trace->wall_ns, without_drift(file, offset_ns + file->end_ns));
	if (kept_from_ns)
		trace->kept_from_ns =
			CW_MAX(trace->kept_from_ns, without_drift(file, offset_ns + kept_from_ns));
	for (size_t position = 0; (slot = cw_map_next(&file->processes, &position));) {
		trace->processes.items[slot->value].clock = file->index;
		move_time(file, old_offset_ns, &trace->processes.items[slot->value].start_ns);
		move_time(file, old_offset_ns, &trace->processes.items[slot->value].end_ns);
	}
	cw_vec_each(experiment, &trace->experiments.list)
		if (experiment->run == file->causal_run)
			move_time(file, old_offset_ns, &experiment->start_ns);
	for (size_t position = 0; (slot = cw_map_next(&file->tracks, &position));) {
		move_time(file, old_offset_ns, &trace->tracks.items[slot->value].start_ns);
		move_time(file, old_offset_ns, &trace->tracks.items[slot->value].end_ns);
	}
}

void cw_job_place_files(struct cw_trace *trace, struct cw_recording_file *files, size_t count)
{
	for (const struct cw_recording_file *file = files; file < files + count; file++) {
		cw_vec_push(&trace->clocks,
		            (struct cw_clock){ file->host, file->rank, .length_ns = file->end_ns });
		if (file->realtime_ns &&
		    (!trace->realtime_ns || file->realtime_ns < trace->realtime_ns))
			trace->realtime_ns = file->realtime_ns;
	}
	/* Causal runs may be days apart, which is no time that a speed-up could save. */
	for (struct cw_recording_file *file = files; file < files + count; file++)
		move_file(trace, file,
		          file->causal_run ? trace->wall_ns
		                           : cw_excess(file->realtime_ns, trace->realtime_ns));
}

void cw_job_correct_files(struct cw_trace *trace, struct cw_recording_file *files, size_t count)
{
	const struct cw_clock *clocks = trace->clocks.items;
	int64_t first_ns = INT64_MAX;

	for (size_t i = 0; i < count; i++)
		if (files[i].realtime_ns)
			first_ns = CW_MIN(first_ns, (int64_t)(files[i].offset_ns +
			                                      (uint64_t)clocks[i].shift_ns));
	if (first_ns == INT64_MAX)
		return;
	trace->realtime_ns += (uint64_t)first_ns;
	trace->wall_ns = trace->kept_from_ns = 0;
	for (size_t i = 0; i < count; i++) {
		uint64_t offset_ns =
			files[i].offset_ns + (uint64_t)clocks[i].shift_ns - (uint64_t)first_ns;

		files[i].drift = clocks[i].drift;
		move_file(trace, &files[i], files[i].realtime_ns ? offset_ns : 0);
	}
}

static void correct_spans(struct cw_sink *sink, struct cw_span *spans, size_t count)
{
	const struct corrector *corrector = (struct corrector *)sink;

	for (struct cw_span *span = spans; span < spans + count; span++) {
		span->start_ns = without_drift(corrector->file, span->start_ns);
		span->end_ns = without_drift(corrector->file, span->end_ns);
		span->parent_start_ns = without_drift(corrector->file, span->parent_start_ns);
	}
	corrector->next->spans(corrector->next, spans, count);
}

#define DEFINE_CORRECTION(kind, type)                                                       \
	static void correct_##kind(struct cw_sink *sink, struct type *events, size_t count) \
	{                                                                                   \
		const struct corrector *corrector = (struct corrector *)sink;               \
		for (size_t i = 0; i < count; i++)                                          \
			events[i].ns = without_drift(corrector->file, events[i].ns);        \
		corrector->next->kind(corrector->next, events, count);                      \
	}

DEFINE_CORRECTION(samples, cw_sample)
DEFINE_CORRECTION(counters, cw_counter_value)
DEFINE_CORRECTION(points, cw_point)
DEFINE_CORRECTION(waits, cw_wait)

bool cw_job_read_events(const struct cw_trace *trace, const struct cw_recording_file *file,
                        struct cw_cursor in, struct cw_sink *sink)
{
	struct corrector corrector = { *sink, file, sink };

	corrector.sink.spans = sink->spans ? correct_spans : NULL;
	corrector.sink.samples = sink->samples ? correct_samples : NULL;
	corrector.sink.counters = sink->counters ? correct_counters : NULL;
	corrector.sink.points = sink->points ? correct_points : NULL;
	corrector.sink.waits = sink->waits ? correct_waits : NULL;
	return cw_read_events(trace, file, in, file->drift ? &corrector.sink : sink);
}

static void list_range(cw_buf *text, uint64_t first, uint64_t last, unsigned *nr_listed)
{
	char *range = first == last ? cw_format(", %" PRIu64, first)
	                            : cw_format(", %" PRIu64 "-%" PRIu64, first, last);

	if (++*nr_listed <= MAX_LISTED_RANGES)
		cw_buf_append(text, range, strlen(range));
	else if (*nr_listed == MAX_LISTED_RANGES + 1)
		cw_buf_append(text, " and more", strlen(" and more"));
	free(range);
}

/* The ranks below `size` that are not among `present`, which this frees. */
static void note_absent(struct cw_trace *trace, cw_u64_vec *present, uint64_t size)
{
	uint64_t next = 0, nr_missing = 0;
	unsigned nr_listed = 0;
	cw_buf text = { 0 };

	cw_vec_push(present, size);
	cw_vec_sort(present, cw_compare_u64);
	cw_vec_each(rank, present) {
		if (*rank > next && *rank <= size) {
			list_range(&text, next, *rank - 1, &nr_listed);
			nr_missing += *rank - next;
		}
		next = *rank + 1;
	}
	if (nr_missing)
		cw_trace_problem(trace, true,
		                 "%s %s of the job's %" PRIu64
		                 " %s missing: start every rank under "
		                 "`causeway run`, with an output folder that all hosts share",
		                 cw_text_plural(nr_missing, "rank", "ranks"),
		                 cw_buf_terminate(&text) + strlen(", "), size,
		                 cw_text_plural(nr_missing, "is", "are"));
	cw_vec_free(&text);
	cw_vec_free(present);
}

/* A recorder may be one rank of a job, and may hold the ranks of another: torchrun under srun. */
void cw_job_note_missing_ranks(struct cw_trace *trace, const struct cw_recording_file *files,
                               size_t count)
{
	cw_u64_vec recorders = { 0 }, processes = { 0 };
	uint64_t nr_recorders = 0, nr_processes = 0;

	for (const struct cw_recording_file *file = files; file < files + count; file++) {
		nr_recorders = CW_MAX(nr_recorders, file->job_size);
		cw_vec_push(&recorders, (uint64_t)file->rank);
	}
	cw_vec_each(fact, &trace->facts)
		if (!strcmp(fact->key, CW_FACT_JOB_SIZE))
			nr_processes =
				CW_MAX(nr_processes, (uint32_t)strtoul(fact->text, NULL, 10));
	cw_vec_each(process, &trace->processes)
		cw_vec_push(&processes, (uint64_t)process->rank);
	note_absent(trace, &recorders, nr_recorders);
	note_absent(trace, &processes, nr_processes == nr_recorders ? 0 : nr_processes);
}
