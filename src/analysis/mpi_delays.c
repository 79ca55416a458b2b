#include "analysis/mpi_delays.h"

#include "base/text.h"

/* Of a late rank's own waits, this many of the latest are looked at. */
#define MAX_EARLIER_WAITS 64u
#define MAX_TICKS_PER_NS 5u

struct caller_finder {
	struct cw_sink sink;
	const struct cw_trace *trace;
	cw_mpi_delay_rows *delays;
	struct cw_map callers; /* by stack, plus 1 */
};

static bool is_in_mpi(const struct cw_trace *trace, uint32_t stack)
{
	const struct cw_function *function = cw_stack_function(trace, stack);
	const char *path = trace->modules.items[function->module].path;

	return cw_text_starts_with(cw_text_basename(path), "libmpi") ||
	       strstr(path, "/mpi4py/MPI.") || strstr(path, "/libcauseway-runtime.");
}

/* Without our own frames, and those of the bindings for Fortran and Python. */
static uint32_t caller_of(struct caller_finder *finder, uint32_t leaf)
{
	const struct cw_stack *stacks = finder->trace->stacks.items;

	if (!cw_map_get(&finder->callers, leaf)) {
		uint32_t caller = leaf;

		while (caller && is_in_mpi(finder->trace, caller))
			caller = stacks[caller].parent;
		cw_map_put(&finder->callers, leaf, caller + UINT64_C(1));
	}
	return (uint32_t)(cw_map_get(&finder->callers, leaf) - 1);
}

/* The last that ended before the note, or NULL. */
static struct cw_mpi_delay *delay_before(cw_mpi_delay_rows *delays, const struct cw_point *note)
{
	size_t first = cw_vec_count_up_to(delays, track, note->track - 1);
	struct {
		struct cw_mpi_delay *items;
		size_t count;
	} own = { delays->items + first, cw_vec_count_up_to(delays, track, note->track) - first };
	size_t nr_ended = cw_vec_count_up_to(&own, end_ns, note->ns);

	return nr_ended ? &own.items[nr_ended - 1] : NULL;
}

/* A long call is followed by a note with its stack. After a short one, it may be a later call's. */
static void add_notes(struct cw_sink *sink, struct cw_point *points, size_t count)
{
	struct caller_finder *finder = (struct caller_finder *)sink;

	for (const struct cw_point *note = points; note < points + count; note++) {
		bool is_mpis = finder->trace->names.items[note->name].category == CW_CATEGORY_MPI;
		struct cw_mpi_delay *delay =
			note->stack && is_mpis ? delay_before(finder->delays, note) : NULL;

		if (delay && delay->place.name == note->name &&
		    (!delay->note_ns || note->ns < delay->note_ns) &&
		    (delay->end_ns - delay->start_ns >= CW_MPI_LONG_CALL_TICKS ||
		     note->ns - delay->end_ns < CW_MPI_LONG_CALL_TICKS / MAX_TICKS_PER_NS)) {
			delay->place.stack = caller_of(finder, note->stack);
			delay->note_ns = note->ns;
		}
	}
}

void cw_mpi_find_callers(cw_mpi_delay_rows *delays, const struct cw_selection *selection)
{
	struct caller_finder finder = { { .points = add_notes, .wants_notes = true },
		                        selection->trace,
		                        delays };

	if (delays->count)
		cw_selection_read(selection, &(struct cw_sink *){ &finder.sink }, 1);
	cw_map_free(&finder.callers);
}

static int compare_ends(const void *left, const void *right)
{
	const struct cw_mpi_delay *a = left, *b = right;

	if (a->until_ns != b->until_ns)
		return CW_ORDER(a->until_ns, b->until_ns);
	return a->track != b->track ? CW_ORDER(a->track, b->track)
	                            : CW_ORDER(a->start_ns, b->start_ns);
}

/* What is known of an earlier wait. */
struct history {
	uint32_t previous; /* of the same process, plus 1 */
	uint32_t origin;   /* the process that caused most of it */
};

/*
 * The two ranks were last in step when the waiter's previous wait ended, or when the late one had
 * to wait for it. What the late one has waited since is not its own doing.
 */
void cw_mpi_trace_back(struct cw_mpi_delay *delays, size_t count,
                       void (*blame)(void *context, const struct cw_mpi_place *place,
                                     uint64_t count, uint64_t ns),
                       void *context)
{
	struct history *histories = cw_alloc(count, sizeof(*histories));
	cw_u32_vec latest = { 0 }; /* by process, plus 1 */

	if (count)
		qsort(delays, count, sizeof(*delays), compare_ends);
	for (uint32_t i = 0; i < count; i++) {
		struct cw_mpi_place place = delays[i].place;
		uint32_t previous = *cw_vec_at(&latest, place.process), late = place.cause;
		uint64_t since_ns = previous ? delays[previous - 1].until_ns : 0;
		uint64_t left_ns = delays[i].until_ns - delays[i].start_ns, most_ns = 0;
		uint32_t earlier = *cw_vec_at(&latest, late), origin = late;

		for (unsigned looked = 0; earlier && left_ns && looked < MAX_EARLIER_WAITS;
		     looked++) {
			const struct cw_mpi_delay *wait = &delays[earlier - 1];
			uint64_t ns = CW_MIN(left_ns, cw_excess(wait->until_ns,
			                                        CW_MAX(wait->start_ns, since_ns)));

			place.cause = histories[earlier - 1].origin;
			if (!ns || wait->place.cause == place.process ||
			    place.cause == place.process)
				break;
			blame(context, &place, 0, ns);
			origin = ns > most_ns ? place.cause : origin;
			most_ns = CW_MAX(most_ns, ns);
			left_ns -= ns;
			earlier = histories[earlier - 1].previous;
		}
		blame(context, &delays[i].place, 1, left_ns);
		histories[i] = (struct history){ previous, left_ns >= most_ns ? late : origin };
		latest.items[place.process] = i + 1;
	}
	cw_vec_free(&latest);
	free(histories);
}
