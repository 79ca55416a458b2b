#include "analysis/mpi_match.h"

#include "base/sorter.h"

#define SORT_BUDGET_BYTES (64u << 20)

struct matcher {
	const struct cw_trace *trace;
	struct cw_mpi_visitor *visitor;
	struct cw_team *team;
	cw_buf *parcels;
	struct cw_sorter *sorter;
	CW_VEC(struct cw_mpi_event) parts; /* with one key */
	CW_VEC(struct cw_mpi_member) members;
	struct cw_map departures; /* by process */
};

static void add_need(struct matcher *matcher, const struct cw_mpi_event *waiter,
                     const struct cw_mpi_event *cause, enum cw_mpi_wait_kind kind)
{
	if (matcher->visitor->need && waiter && cause && waiter->track != cause->track &&
	    cause->start_ns <= waiter->end_ns + CW_MPI_SLACK_NS)
		matcher->visitor->need(matcher->visitor, waiter, cause, kind);
}

/* Where only the times tell whether the call needed the other. */
static void add_need_if_during(struct matcher *matcher, const struct cw_mpi_event *waiter,
                               const struct cw_mpi_event *cause, enum cw_mpi_wait_kind kind)
{
	if (waiter && cause && cause->start_ns > waiter->start_ns &&
	    cause->start_ns < waiter->end_ns)
		add_need(matcher, waiter, cause, kind);
}

static void match_message(struct matcher *matcher)
{
	const struct cw_mpi_event *parts[CW_MPI_NR_ROLES] = { 0 };
	struct cw_mpi_visitor *visitor = matcher->visitor;

	cw_vec_each(part, &matcher->parts)
		if (!parts[part->role])
			parts[part->role] = part;

	const struct cw_mpi_event *send = parts[CW_MPI_SENT], *receive = parts[CW_MPI_RECEIVED];
	const struct cw_mpi_event *delivery =
		parts[CW_MPI_DELIVERED] ? parts[CW_MPI_DELIVERED] : send;

	visitor->nr_messages += receive && send;
	visitor->nr_unmatched += receive && !send;
	if (send && receive && visitor->message)
		visitor->message(visitor, send, receive);
	add_need(matcher, parts[CW_MPI_PROBED], send, CW_LATE_SENDER);
	add_need(matcher, receive, send, CW_LATE_SENDER);
	/* A large message may not move until its receiver is inside MPI again. */
	add_need_if_during(matcher, delivery, parts[CW_MPI_POSTED], CW_LATE_RECEIVER);
	add_need_if_during(matcher, delivery, receive, CW_LATE_RECEIVER);
}

static void list_members(struct matcher *matcher)
{
	matcher->members.count = 0;
	cw_vec_each(part, &matcher->parts)
		if (part->role == CW_MPI_FINISHED)
			cw_map_put(&matcher->departures, cw_mpi_process_of(matcher->trace, part),
			           (uintptr_t)part);
	cw_vec_each(part, &matcher->parts)
		if (part->role == CW_MPI_COLLECTIVE)
			cw_vec_push(&matcher->members, (struct cw_mpi_member){ part, part });
		else if (part->role == CW_MPI_JOINED)
			cw_vec_push(
				&matcher->members,
				(struct cw_mpi_member){
					part, cw_map_get_pointer(
						      &matcher->departures,
						      cw_mpi_process_of(matcher->trace, part)) });
	cw_map_free(&matcher->departures);
}

static bool flows_from_root(const struct matcher *matcher, const struct cw_mpi_event *root)
{
	const char *name = matcher->trace->names.items[root->name].text;

	return strcasestr(name, "bcast") || strcasestr(name, "scatter");
}

static void match_collective(struct matcher *matcher)
{
	const struct cw_mpi_event *source = NULL;
	struct cw_mpi_visitor *visitor = matcher->visitor;

	list_members(matcher);
	if (!matcher->members.count ||
	    (visitor->collective &&
	     visitor->collective(visitor, matcher->members.items, matcher->members.count)))
		return;
	cw_vec_each(member, &matcher->members)
		if (member->arrival->is_root && flows_from_root(matcher, member->arrival))
			source = member->arrival;
	cw_vec_each(member, &matcher->members) {
		const struct cw_mpi_event *waiter = member->departure;

		if (waiter && source && member->arrival != source) {
			add_need(matcher, waiter, source, CW_LATE_ARRIVAL);
		} else if (waiter && !source && member->arrival->is_root) {
			cw_vec_each(other, &matcher->members)
				add_need(matcher, waiter, other->arrival, CW_LATE_ARRIVAL);
		} else if (waiter && member->arrival->is_barrier) {
			add_need(matcher, waiter, cw_vec_last(&matcher->members)->arrival,
			         CW_LATE_ARRIVAL);
		} else if (waiter) {
			size_t nr_come = cw_vec_count_up_to(&matcher->members, arrival->start_ns,
			                                    waiter->end_ns);

			add_need_if_during(matcher, waiter,
			                   nr_come ? matcher->members.items[nr_come - 1].arrival
			                           : NULL,
			                   CW_LATE_ARRIVAL);
		}
	}
}

static void match_parts(struct matcher *matcher)
{
	if (matcher->parts.count)
		(matcher->parts.items->role < CW_MPI_COLLECTIVE ? match_message
		                                                : match_collective)(matcher);
	matcher->parts.count = 0;
}

static void add_part(void *context, const void *row)
{
	struct matcher *matcher = context;
	const struct cw_mpi_event *event = row;

	if (matcher->parts.count && matcher->parts.items->key != event->key)
		match_parts(matcher);
	cw_vec_push(&matcher->parts, *event);
}

/* A total order, so that it does not matter who read what. */
static int compare_events(const void *left, const void *right)
{
	const struct cw_mpi_event *a = left, *b = right;

	if (a->key != b->key)
		return CW_ORDER(a->key, b->key);
	return a->start_ns != b->start_ns
	               ? CW_ORDER(a->start_ns, b->start_ns)
	               : CW_ORDER(cw_map_key(a->track, a->role), cw_map_key(b->track, b->role));
}

static void route_event(void *context, const struct cw_mpi_event *event)
{
	struct matcher *matcher = context;

	if (matcher->team)
		cw_buf_append(&matcher->parcels[event->key % matcher->team->size], event,
		              sizeof(*event));
	else
		cw_sorter_add(matcher->sorter, event);
}

static void take_events(void *context, const cw_buf *parcel)
{
	for (size_t at = 0; at < parcel->count; at += sizeof(struct cw_mpi_event))
		cw_sorter_add(((struct matcher *)context)->sorter, parcel->items + at);
}

int cw_mpi_match(const struct cw_selection *selection, struct cw_mpi_visitor *visitor,
                 struct cw_error *error)
{
	struct cw_team *team = selection->parts.team;
	struct matcher matcher = {
		selection->trace, visitor, team, cw_alloc(cw_team_size(team), sizeof(cw_buf)),
		cw_sorter_new(sizeof(struct cw_mpi_event), SORT_BUDGET_BYTES, compare_events)
	};

	visitor->nr_unmatched += cw_mpi_read_events(selection, route_event, &matcher);
	cw_team_deal(team, matcher.parcels, take_events, &matcher);

	int result = cw_sorter_drain(matcher.sorter, add_part, &matcher, error);

	match_parts(&matcher);
	cw_sorter_free(matcher.sorter);
	cw_vec_free(&matcher.parts);
	cw_vec_free(&matcher.members);
	free(matcher.parcels);
	return result;
}
