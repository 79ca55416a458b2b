/* The tables that describe the run and what events refer to. */
#include "export/labels.h"
#include "sql/table.h"

struct stack_finder {
	struct cw_sink sink;
	struct cw_callers *callers;
	CW_VEC(bool) is_used;
};

static void find_launch_stacks(struct cw_sink *sink, struct cw_span *spans, size_t count)
{
	struct stack_finder *finder = (struct stack_finder *)sink;

	for (size_t i = 0; i < count; i++)
		if (spans[i].stack)
			*cw_vec_at(&finder->is_used,
			           cw_caller_stack(finder->callers, spans[i].stack)) = true;
}

static void find_sampled_stacks(struct cw_sink *sink, struct cw_sample *samples, size_t count)
{
	for (size_t i = 0; i < count; i++)
		*cw_vec_at(&((struct stack_finder *)sink)->is_used, samples[i].stack) = true;
}

static void add_frames(struct cw_sql_rows *rows, uint32_t leaf)
{
	struct cw_sql_source *source = rows->source;
	const struct cw_trace *trace = source->selection->trace;
	uint64_t level = 0;

	for (uint32_t stack = leaf; stack; stack = trace->stacks.items[stack].parent) {
		const struct cw_location *location = cw_stack_location(trace, stack);

		for (uint32_t i = 0; i < location->nr_frames; i++) {
			const struct cw_frame *frame =
				&trace->frames.items[location->first_frame + i];

			cw_sql_add_cells(
				rows, cw_sql_integer(leaf), cw_sql_integer(level++),
				cw_sql_text(source, trace->functions.items[frame->function].name),
				cw_sql_text(source, cw_function_module(trace, frame->function)),
				cw_sql_text(source, frame->file), cw_sql_nonzero(frame->line),
				cw_sql_integer(i + 1 < location->nr_frames));
		}
	}
}

/* Each stack is spelled out, which spares queries a recursion. So only those in use are. */
static void fill_frames(struct cw_sql_rows *rows)
{
	struct stack_finder finder = { { find_launch_stacks, find_sampled_stacks },
		                       &rows->source->callers };

	cw_selection_read(rows->source->selection, &(struct cw_sink *){ &finder.sink }, 1);
	for (uint32_t stack = 1; stack < finder.is_used.count; stack++)
		if (finder.is_used.items[stack])
			add_frames(rows, stack);
	cw_vec_free(&finder.is_used);
}

const struct cw_sql_table cw_sql_frames = {
	"frames",
	"stack INTEGER, level INTEGER, function TEXT, module TEXT, file TEXT, line INTEGER, "
	"inlined INTEGER",
	.fill = fill_frames,
};

static void fill_tracks(struct cw_sql_rows *rows)
{
	static const char *const kinds[CW_NR_TRACK_KINDS] = { "thread", "ranges", "counter",
		                                              "queue" };
	struct cw_sql_source *source = rows->source;
	const struct cw_trace *trace = source->selection->trace;

	for (uint32_t id = 1; id < trace->tracks.count; id++) {
		const struct cw_track *track = &trace->tracks.items[id];
		char *name = cw_track_label(trace, id, 0);

		if (cw_selection_has_process(source->selection, track->process))
			cw_sql_add_cells(rows, cw_sql_text_copy(source, name),
			                 cw_sql_text(source, kinds[track->kind]),
			                 cw_sql_nonzero(track->cpu_ns), cw_sql_place(trace, id, 0),
			                 cw_sql_place(trace, id, 1), cw_sql_place(trace, id, 2),
			                 cw_sql_place(trace, id, 3), cw_sql_place(trace, id, 4),
			                 cw_sql_place(trace, id, 5));
		free(name);
	}
}

const struct cw_sql_table cw_sql_tracks = {
	"tracks",
	"name TEXT, kind TEXT, cpu_ns INTEGER, " CW_SQL_DEVICE_PLACE_COLUMNS,
	.fill = fill_tracks,
};

static void fill_processes(struct cw_sql_rows *rows)
{
	const struct cw_selection *selection = rows->source->selection;

	for (uint32_t id = 1; id < selection->trace->processes.count; id++) {
		const struct cw_process *process = &selection->trace->processes.items[id];

		if (cw_selection_has_process(selection, id))
			cw_sql_add_cells(rows, cw_sql_integer((uint64_t)process->pid),
			                 cw_sql_nonzero((uint64_t)process->parent_pid),
			                 cw_sql_nonnegative(process->rank),
			                 cw_sql_text(rows->source, process->command),
			                 cw_sql_integer(process->nr_threads),
			                 cw_sql_nonzero(process->cpu_ns),
			                 cw_sql_nonnegative(process->status));
	}
}

const struct cw_sql_table cw_sql_processes = {
	"processes",
	"pid INTEGER, parent_pid INTEGER, rank INTEGER, command TEXT, threads INTEGER, "
	"cpu_ns INTEGER, exit_status INTEGER",
	.fill = fill_processes,
};

static void fill_devices(struct cw_sql_rows *rows)
{
	const struct cw_trace *trace = rows->source->selection->trace;

	for (uint32_t id = 1; id < trace->devices.count; id++) {
		const struct cw_device *device = &trace->devices.items[id];

		cw_sql_add_cells(rows, cw_sql_integer(device->number),
		                 cw_sql_nonnegative(device->rank),
		                 cw_sql_text(rows->source, device->name),
		                 cw_sql_text(rows->source, device->architecture),
		                 cw_sql_nonzero(device->compute_units),
		                 cw_sql_nonzero(device->memory_bytes));
	}
}

const struct cw_sql_table cw_sql_devices = {
	"devices",
	"device INTEGER, rank INTEGER, name TEXT, architecture TEXT, compute_units INTEGER, "
	"memory_bytes INTEGER",
	.fill = fill_devices,
};

/* Damage among the events shows only when they are read. */
static const struct cw_trace *checked_trace(const struct cw_sql_rows *rows)
{
	cw_trace_read(rows->source->selection->trace, &(struct cw_sink *){ &(struct cw_sink){ 0 } },
	              1);
	return rows->source->selection->trace;
}

static void fill_run(struct cw_sql_rows *rows)
{
	const struct cw_trace *trace = checked_trace(rows);

	cw_sql_add_cells(rows, cw_sql_text(rows->source, trace->command),
	                 cw_sql_text(rows->source, trace->host), cw_sql_nonzero(trace->realtime_ns),
	                 cw_sql_integer(rows->source->selection->wall_ns),
	                 cw_sql_nonzero(trace->sampling.period_ns),
	                 cw_sql_integer(trace->is_complete), cw_sql_integer(trace->nr_dropped));
}

const struct cw_sql_table cw_sql_run = {
	"run",
	"command TEXT, host TEXT, unix_start_ns INTEGER, wall_ns INTEGER, period_ns INTEGER, "
	"complete INTEGER, dropped_events INTEGER",
	.fill = fill_run,
};

static void fill_problems(struct cw_sql_rows *rows)
{
	const struct cw_trace *trace = checked_trace(rows);

	for (size_t i = 0; i < trace->problems.count; i++)
		cw_sql_add_cells(rows, cw_sql_text(rows->source, trace->problems.items[i]),
		                 cw_sql_integer(i < trace->nr_losses));
}

const struct cw_sql_table cw_sql_problems = {
	"problems",
	"text TEXT, loses_events INTEGER",
	.fill = fill_problems,
};
