#include "analysis/arrows.h"

#include "analysis/mpi_match.h"

/* Apart from the ids of launches, and within what JSON can hold. */
#define FIRST_ID ((UINT64_C(1) << 52) + 1)

struct finder {
	struct cw_mpi_visitor visitor;
	struct cw_arrows *arrows;
};

static void add_arrow(struct cw_mpi_visitor *visitor, const struct cw_mpi_event *send,
                      const struct cw_mpi_event *receive)
{
	struct cw_arrows *arrows = ((struct finder *)visitor)->arrows;
	uint64_t id = FIRST_ID + arrows->tails.list.count;

	/* A call that sends to itself needs no arrow, and one that points backwards would mislead.
	 */
	if (receive->end_ns <= send->start_ns ||
	    (send->track == receive->track && send->start_ns == receive->start_ns))
		return;
	cw_rows_push(&arrows->tails.list, (struct cw_arrow_end){ send->start_ns, id, send->track });
	cw_rows_push(&arrows->heads.list,
	             (struct cw_arrow_end){ receive->end_ns, id, receive->track });
}

static int compare_ends(const void *left, const void *right)
{
	const struct cw_arrow_end *a = left, *b = right;

	return a->track != b->track ? CW_ORDER(a->track, b->track) : CW_ORDER(a->ns, b->ns);
}

int cw_arrows_find(struct cw_arrows *arrows, const struct cw_selection *selection,
                   struct cw_error *error)
{
	struct finder finder = { { add_arrow }, arrows };

	*arrows = (struct cw_arrows){ 0 };

	int result = cw_trace_has_mpi(selection->trace)
	                     ? cw_mpi_match(selection, &finder.visitor, error)
	                     : 0;

	cw_vec_sort(&arrows->tails.list, compare_ends);
	cw_vec_sort(&arrows->heads.list, compare_ends);
	return result;
}

uint64_t cw_arrows_take(struct cw_arrow_ends *ends, uint32_t track, uint64_t ns)
{
	const struct cw_arrow_end here = { ns, 0, track };

	while (ends->next < ends->list.count) {
		int order = compare_ends(&ends->list.items[ends->next], &here);

		if (order > 0)
			break;
		ends->next++;
		if (!order)
			return ends->list.items[ends->next - 1].id;
	}
	return 0;
}

void cw_arrows_free(struct cw_arrows *arrows)
{
	cw_rows_free(&arrows->tails.list);
	cw_rows_free(&arrows->heads.list);
}
