#include "sql/table.h"

#include "base/text.h"

const struct cw_sql_table *const cw_sql_tables[CW_NR_SQL_TABLES] = {
	&cw_sql_spans,         &cw_sql_samples,     &cw_sql_frames,
	&cw_sql_counters,      &cw_sql_points,      &cw_sql_tracks,
	&cw_sql_processes,     &cw_sql_devices,     &cw_sql_covered_functions,
	&cw_sql_covered_lines, &cw_sql_experiments, &cw_sql_causal,
	&cw_sql_run,           &cw_sql_problems,
};

void cw_sql_add_row(struct cw_sql_rows *rows, const void *row, size_t size, const void *tail,
                    size_t tail_size)
{
	uint64_t padded = cw_round_up(size + tail_size, sizeof(padded));

	cw_spool_append(&rows->spool, &padded, sizeof(padded));
	cw_spool_append(&rows->spool, row, size);
	if (!tail)
		return;
	cw_spool_append(&rows->spool, tail, tail_size);
	cw_spool_append(&rows->spool, &(uint64_t){ 0 }, padded - size - tail_size);
}

/* As in JSON, a stray byte becomes U+FFFD. */
static uint32_t intern_as_utf8(struct cw_sql_source *source, const char *text)
{
	cw_buf valid = { 0 };

	for (const char *end = text + strlen(text); text < end;) {
		uint32_t code;
		size_t length = cw_text_decode(text, (size_t)(end - text), &code);

		cw_buf_append(&valid, length ? text : "\xef\xbf\xbd", length ? length : 3);
		text += length ? length : 1;
	}

	uint32_t id = cw_intern_text(&source->texts, cw_buf_terminate(&valid), NULL);

	cw_vec_free(&valid);
	return id;
}

static struct cw_cell cell_of(const struct cw_sql_source *source, uint32_t id)
{
	const struct cw_interned *text = &source->texts.entries.items[id - 1];

	return (struct cw_cell){ text->size ? CW_CELL_TEXT : CW_CELL_NULL, (uint32_t)text->size,
		                 .text = text->bytes };
}

struct cw_cell cw_sql_text(struct cw_sql_source *source, const char *text)
{
	uint32_t id = (uint32_t)cw_map_get(&source->text_ids, (uintptr_t)text);

	if (cw_unlikely(!id))
		cw_map_put(&source->text_ids, (uintptr_t)text, id = intern_as_utf8(source, text));
	return cell_of(source, id);
}

struct cw_cell cw_sql_text_copy(struct cw_sql_source *source, const char *text)
{
	return cell_of(source, intern_as_utf8(source, text));
}

void cw_sql_source_free(struct cw_sql_source *source)
{
	cw_callers_free(&source->callers);
	cw_intern_free(&source->texts);
	cw_map_free(&source->text_ids);
	cw_vec_free(&source->scratch);
}

struct cw_cell cw_sql_place(const struct cw_trace *trace, uint32_t id, unsigned column)
{
	enum { TRACK, PID, TID, RANK, DEVICE };
	const struct cw_track *track = &trace->tracks.items[id];
	const struct cw_process *process = &trace->processes.items[track->process];
	bool is_queue = track->kind == CW_TRACK_QUEUE;

	switch (column) {
	case TRACK:
		return cw_sql_integer(id);
	case PID:
		return cw_sql_integer_if(track->process, (uint64_t)process->pid);
	case TID:
		/* A track of Python calls has its thread's number. */
		return cw_sql_integer_if(track->kind == CW_TRACK_THREAD ||
		                                 (track->kind == CW_TRACK_RANGES && track->number),
		                         track->number);
	case RANK:
		return cw_sql_nonnegative(process->rank);
	case DEVICE:
		return cw_sql_integer_if(track->device, trace->devices.items[track->device].number);
	default:
		return cw_sql_integer_if(is_queue, track->number);
	}
}
