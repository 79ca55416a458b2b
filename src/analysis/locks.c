#include "analysis/locks.h"

#include "analysis/callers.h"

struct gatherer {
	struct cw_sink sink;
	struct cw_callers callers;
	struct cw_intern ids;
	cw_lock_vec locks;
};

static struct cw_lock_site *site_of(const struct cw_trace *trace, struct cw_contended_lock *lock,
                                    uint32_t id)
{
	const struct cw_frame *frames = trace->frames.items;

	cw_vec_each(site, &lock->sites)
		if (frames[site->frame].function == frames[id].function &&
		    frames[site->frame].line == frames[id].line)
			return site;
	cw_vec_push(&lock->sites, (struct cw_lock_site){ id });
	return cw_vec_last(&lock->sites);
}

static void add_wait(struct gatherer *gatherer, const struct cw_point *point)
{
	const struct cw_trace *trace = gatherer->callers.trace;
	uint64_t key[] = { trace->tracks.items[point->track].process,
		           (uint64_t)cw_annotation_integer(point->annotations, "lock") };
	uint64_t wait_ns = (uint64_t)cw_annotation_integer(point->annotations, "wait_ns");
	uint32_t id = cw_intern_bytes(&gatherer->ids, key, sizeof(key), NULL);
	struct cw_contended_lock *lock = cw_vec_at(&gatherer->locks, id - 1);
	struct cw_lock_site *site =
		site_of(trace, lock, cw_caller_frame(&gatherer->callers, point->stack));

	lock->process = (uint32_t)key[0];
	lock->address = key[1];
	if (wait_ns >= lock->max_ns) {
		lock->max_ns = wait_ns;
		lock->name = point->name;
	}
	lock->count++;
	lock->wait_ns += wait_ns;
	site->count++;
	site->wait_ns += wait_ns;
}

static void add_points(struct cw_sink *sink, struct cw_point *points, size_t count)
{
	struct gatherer *gatherer = (struct gatherer *)sink;

	for (const struct cw_point *point = points; point < points + count; point++)
		if (point->kind == CW_POINT_NOTE &&
		    gatherer->callers.trace->names.items[point->name].category ==
		            CW_CATEGORY_PTHREAD)
			add_wait(gatherer, point);
}

static int compare_locks(const void *left, const void *right)
{
	return CW_ORDER(((const struct cw_contended_lock *)right)->wait_ns,
	                ((const struct cw_contended_lock *)left)->wait_ns);
}

static int compare_sites(const void *left, const void *right)
{
	return CW_ORDER(((const struct cw_lock_site *)right)->wait_ns,
	                ((const struct cw_lock_site *)left)->wait_ns);
}

cw_lock_vec cw_contended_locks(const struct cw_selection *selection)
{
	struct gatherer gatherer = { { .points = add_points, .wants_notes = true },
		                     { selection->trace } };

	if (cw_trace_has_category(selection->trace, CW_CATEGORY_PTHREAD))
		cw_selection_read(selection, &(struct cw_sink *){ &gatherer.sink }, 1);
	cw_vec_each(lock, &gatherer.locks)
		cw_vec_sort(&lock->sites, compare_sites);
	cw_vec_sort(&gatherer.locks, compare_locks);
	cw_callers_free(&gatherer.callers);
	cw_intern_free(&gatherer.ids);
	return gatherer.locks;
}

void cw_contended_locks_free(cw_lock_vec *locks)
{
	cw_vec_each(lock, locks)
		cw_vec_free(&lock->sites);
	cw_vec_free(locks);
}
