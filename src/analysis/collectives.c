#include "analysis/collectives.h"

struct kernel {
	uint64_t kind; /* its group and name */
	uint64_t start_ns;
	uint32_t device, operation;
};

bool cw_is_communication(const struct cw_span_name *name)
{
	static const char *const marks[] = { "nccl", "rccl", "mscclKernel" };

	for (size_t i = 0; name->category == CW_CATEGORY_KERNEL && i < CW_COUNT(marks); i++)
		if (strcasestr(name->text, marks[i]))
			return true;
	return false;
}

static int compare_kernels(const void *left, const void *right)
{
	const struct kernel *a = left, *b = right;

	if (a->kind != b->kind)
		return CW_ORDER(a->kind, b->kind);
	return a->device != b->device ? CW_ORDER(a->device, b->device)
	                              : CW_ORDER(a->start_ns, b->start_ns);
}

static uint64_t duration_ns(const struct cw_activity *activity, uint32_t operation)
{
	return activity->operations.items[operation].end_ns -
	       activity->operations.items[operation].start_ns;
}

/* They are all of one kind, by device and then by time. */
static void match_kind(struct cw_collectives *collectives, const struct cw_activity *activity,
                       const struct kernel *kernels, size_t count)
{
	cw_u64_vec firsts = { 0 };
	size_t nr_rounds = count;

	for (size_t i = 0; i <= count; i++) {
		if (i && i < count && kernels[i].device == kernels[i - 1].device)
			continue;
		if (i)
			nr_rounds = CW_MIN(nr_rounds, i - *cw_vec_last(&firsts));
		if (i < count)
			cw_vec_push(&firsts, i);
	}
	for (size_t round = 0; firsts.count > 1 && round < nr_rounds; round++) {
		struct cw_collective collective = { (uint32_t)collectives->members.count,
			                            (uint32_t)firsts.count,
			                            kernels[round].operation };

		cw_vec_each(first, &firsts) {
			uint32_t operation = kernels[*first + round].operation;

			cw_rows_push(&collectives->members, operation);
			if (duration_ns(activity, operation) <
			    duration_ns(activity, collective.straggler))
				collective.straggler = operation;
		}
		cw_rows_push(&collectives->list, collective);
	}
	if (firsts.count > 1)
		collectives->nr_unmatched += count - nr_rounds * firsts.count;
	cw_vec_free(&firsts);
}

void cw_collectives_match(struct cw_collectives *collectives, const struct cw_activity *activity)
{
	const struct cw_trace *trace = activity->trace;
	bool *is_collective = cw_alloc(trace->names.count, sizeof(bool));
	CW_ROWS(struct kernel) kernels = { 0 };

	*collectives = (struct cw_collectives){ 0 };
	/* A send has one partner, which the trace does not name. */
	for (size_t id = 1; id < trace->names.count; id++)
		is_collective[id] = cw_is_communication(&trace->names.items[id]) &&
		                    !strstr(trace->names.items[id].text, "SendRecv");
	cw_each_operation(operation, activity)
		if (is_collective[operation->name])
			cw_rows_push(&kernels,
			             (struct kernel){
					     cw_map_key(operation->group, operation->name),
					     operation->start_ns,
					     cw_operation_track(activity, operation)->device,
					     (uint32_t)(operation - activity->operations.items) });
	cw_vec_sort(&kernels, compare_kernels);
	for (size_t first = 0, end; first < kernels.count; first = end) {
		end = cw_vec_count_up_to(&kernels, kind, kernels.items[first].kind);
		match_kind(collectives, activity, kernels.items + first, end - first);
	}
	cw_rows_free(&kernels);
	free(is_collective);
}

void cw_collectives_free(struct cw_collectives *collectives)
{
	cw_rows_free(&collectives->list);
	cw_rows_free(&collectives->members);
}
