#include "analysis/mpi_events.h"

#include "analysis/rows.h"
#include "base/text.h"

enum trait { BARRIER = 1, BARRIER_IF_ANY_BYTES = 2, EDGE = 4 };

struct values {
	int64_t peer, tag, comm, bytes, number;
	enum cw_mpi_role role; /* CW_MPI_NR_ROLES for none */
	bool has_notes;
};

struct reader {
	struct cw_sink sink;
	const struct cw_trace *trace;
	void (*take)(void *context, const struct cw_mpi_event *event);
	void *context;
	uint64_t *worlds; /* by process */
	uint8_t *traits;  /* by name */
	/* A note has only its time, until it is put with the call around it. */
	CW_ROWS(struct cw_mpi_event) notes, holders;
	uint64_t nr_unnumbered;
};

bool cw_trace_has_mpi(const struct cw_trace *trace)
{
	cw_vec_each(fact, &trace->facts)
		if (!strcmp(fact->key, CW_FACT_MPI_WORLD))
			return true;
	return false;
}

static uint8_t traits_of(const char *name)
{
	static const struct {
		const char *name;
		uint8_t traits;
	} known[] = {
		{ "Barrier", BARRIER },
		{ "Comm_split", BARRIER },
		{ "Allreduce", BARRIER_IF_ANY_BYTES },
		{ "Allgather", BARRIER_IF_ANY_BYTES },
		{ "Alltoall", BARRIER_IF_ANY_BYTES },
		{ "Init", EDGE },
		{ "Init_thread", EDGE },
		{ "Finalize", EDGE },
	};

	if (!cw_text_starts_with(name, "MPI_"))
		return 0;
	name += strlen("MPI_");
	for (size_t i = 0; i < CW_COUNT(known); i++)
		if (!strcmp(name, known[i].name) ||
		    (*name == 'I' && !strcasecmp(name + 1, known[i].name)))
			return known[i].traits;
	return 0;
}

#define KEY_IS(view, text)                                  \
	(cw_cursor_left(&(view).key) == sizeof(text) - 1 && \
	 !memcmp((view).key.at, text, sizeof(text) - 1))

static enum cw_mpi_role role_of(const struct cw_annotation_view *view)
{
#define MATCH_ROLE(name, text)   \
	if (KEY_IS(*view, text)) \
		return CW_MPI_##name;
	CW_MPI_ROLES(MATCH_ROLE)
	return CW_MPI_NR_ROLES;
}

static struct values read_values(const uint8_t *annotations)
{
	struct cw_cursor in = cw_annotations_in(annotations);
	struct values values = { .role = CW_MPI_NR_ROLES };

	for (struct cw_annotation_view view; cw_annotation_next(&in, &view);) {
		if (KEY_IS(view, "peer") || KEY_IS(view, "root")) {
			values.peer = view.integer;
		} else if (KEY_IS(view, "tag")) {
			values.tag = view.integer;
		} else if (KEY_IS(view, "comm")) {
			values.comm = view.integer;
		} else if (KEY_IS(view, "bytes")) {
			values.bytes = view.integer;
		} else if (KEY_IS(view, "requests") || KEY_IS(view, "source")) {
			values.has_notes = true;
		} else if (values.role == CW_MPI_NR_ROLES) {
			values.role = role_of(&view);
			values.number = view.integer;
		}
	}
	return values;
}

static uint64_t mix(uint64_t hash, int64_t value)
{
	return cw_hash_u64(cw_hash_u64(hash) + (uint64_t)value);
}

/* Fills in what the values say. False if they tie the call to no other. */
static bool describe(struct reader *reader, struct cw_mpi_event *event, const struct values *values)
{
	uint32_t process = cw_mpi_process_of(reader->trace, event);
	int64_t rank = reader->trace->processes.items[process].rank;
	bool is_message = values->role < CW_MPI_COLLECTIVE;
	bool is_sender = values->role <= CW_MPI_DELIVERED;
	uint8_t traits = reader->traits[event->name];

	if (values->role == CW_MPI_NR_ROLES || (is_message && values->peer < 0))
		return false;
	if (!values->number) {
		reader->nr_unnumbered += values->role == CW_MPI_RECEIVED;
		return false;
	}
	event->role = values->role;
	event->key = mix(mix(reader->worlds[process], values->comm), values->number);
	if (is_message) {
		event->key = mix(mix(mix(event->key, values->tag), is_sender ? rank : values->peer),
		                 is_sender ? values->peer : rank);
		return true;
	}
	event->has_root = values->peer >= 0;
	event->is_root = values->peer == rank;
	event->is_edge = traits & EDGE;
	event->is_barrier = !(values->comm & CW_MPI_INTERCOMM) &&
	                    (traits & BARRIER || (traits & BARRIER_IF_ANY_BYTES && values->bytes));
	return true;
}

static void add_spans(struct cw_sink *sink, struct cw_span *spans, size_t count)
{
	struct reader *reader = (struct reader *)sink;

	for (const struct cw_span *span = spans; span < spans + count; span++) {
		if (!span->annotations ||
		    reader->trace->names.items[span->name].category != CW_CATEGORY_MPI)
			continue;

		struct values values = read_values(span->annotations);
		struct cw_mpi_event event = { 0,           span->start_ns, span->end_ns,
			                      span->track, span->name,     span->parent };

		if (values.has_notes)
			cw_rows_push(&reader->holders, event);
		if (describe(reader, &event, &values))
			reader->take(reader->context, &event);
	}
}

static void add_notes(struct cw_sink *sink, struct cw_point *points, size_t count)
{
	struct reader *reader = (struct reader *)sink;

	for (const struct cw_point *point = points; point < points + count; point++) {
		if (point->kind != CW_POINT_NOTE ||
		    reader->trace->names.items[point->name].category != CW_CATEGORY_MPI)
			continue;

		struct values values = read_values(point->annotations);
		struct cw_mpi_event note = { 0, point->ns, point->ns, point->track, point->name };

		if (describe(reader, &note, &values))
			cw_rows_push(&reader->notes, note);
	}
}

static int compare_places(const void *left, const void *right)
{
	const struct cw_mpi_event *a = left, *b = right;

	return a->track != b->track ? CW_ORDER(a->track, b->track) : CW_ORDER(a->end_ns, b->end_ns);
}

static void place_notes(struct reader *reader)
{
	size_t next = 0;

	cw_vec_sort(&reader->notes, compare_places);
	cw_vec_sort(&reader->holders, compare_places);
	cw_vec_each(note, &reader->notes) {
		while (next < reader->holders.count &&
		       compare_places(&reader->holders.items[next], note) <= 0)
			next++;
		if (next == reader->holders.count)
			break;

		const struct cw_mpi_event *holder = &reader->holders.items[next];

		if (holder->track == note->track && holder->start_ns <= note->start_ns) {
			note->start_ns = holder->start_ns;
			note->end_ns = holder->end_ns;
			note->parent = holder->parent;
			reader->take(reader->context, note);
		}
	}
}

uint64_t cw_mpi_read_events(const struct cw_selection *selection,
                            void (*take)(void *context, const struct cw_mpi_event *event),
                            void *context)
{
	const struct cw_trace *trace = selection->trace;
	struct reader reader = { { .spans = add_spans, .points = add_notes, .wants_notes = true },
		                 trace,
		                 take,
		                 context,
		                 cw_alloc(trace->processes.count, sizeof(uint64_t)),
		                 cw_alloc(trace->names.count, sizeof(uint8_t)) };

	cw_vec_each(fact, &trace->facts)
		if (!strcmp(fact->key, CW_FACT_MPI_WORLD))
			reader.worlds[fact->process] = strtoull(fact->text, NULL, 16);
	for (size_t id = 1; id < trace->names.count; id++)
		reader.traits[id] = traits_of(trace->names.items[id].text);
	cw_selection_read(selection, &(struct cw_sink *){ &reader.sink }, 1);
	place_notes(&reader);
	cw_rows_free(&reader.notes);
	cw_rows_free(&reader.holders);
	free(reader.worlds);
	free(reader.traits);
	return reader.nr_unnumbered;
}
