/* The timeline's counters, and the arrows of its messages. */
#include <math.h>

#include "analysis/arrows.h"
#include "base/sorter.h"
#include "export/page_parts.h"

#define MAX_VALUES 200000u
#define MAX_MESSAGES 100000u
#define SORT_BUDGET_BYTES (16u << 20)

/* Of each run of values it keeps the least and the greatest, so that no spike is lost. */
struct thinner {
	struct cw_sink sink;
	struct cw_sorter *sorter;
	uint64_t stride; /* for the counters that have more than their share */
	const struct cw_profile *profile;
	uint64_t share, nr_pending;
	struct cw_counter_value least, greatest;
	CW_VEC(struct cw_counter_value) kept;
};

struct message {
	const struct cw_arrow_end *tail, *head;
};

static void gather_values(struct cw_sink *sink, struct cw_counter_value *values, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (isfinite(values[i].value))
			cw_sorter_add(((struct thinner *)sink)->sorter, &values[i]);
}

static int compare_values(const void *left, const void *right)
{
	const struct cw_counter_value *a = left, *b = right;
	int by_track = CW_ORDER(a->track, b->track);

	return by_track ? by_track : CW_ORDER(a->ns, b->ns);
}

static void end_run(struct thinner *thinner)
{
	bool rises = thinner->least.ns <= thinner->greatest.ns;

	if (thinner->nr_pending)
		cw_vec_push(&thinner->kept, rises ? thinner->least : thinner->greatest);
	if (thinner->nr_pending && thinner->least.value != thinner->greatest.value)
		cw_vec_push(&thinner->kept, rises ? thinner->greatest : thinner->least);
	thinner->nr_pending = 0;
}

static void thin(void *context, const void *item)
{
	struct thinner *thinner = context;
	const struct cw_counter_value *at = item;

	if (at->track != thinner->least.track || thinner->nr_pending >= thinner->stride)
		end_run(thinner);
	if (!thinner->nr_pending++) {
		uint64_t count = thinner->profile->counters.items[at->track].count;

		thinner->stride = count > thinner->share ? 2 * count / thinner->share + 1 : 1;
		thinner->least = thinner->greatest = *at;
	}
	if (at->value < thinner->least.value)
		thinner->least = *at;
	if (at->value > thinner->greatest.value)
		thinner->greatest = *at;
}

/* The most values that each counter may keep. What the sparse ones leave goes to the others. */
static uint64_t find_share(const struct cw_profile *profile)
{
	for (uint64_t share = MAX_VALUES;; share = share * 3 / 4) {
		uint64_t total = 0;

		cw_vec_each(counter, &profile->counters)
			total += CW_MIN(counter->count, share);
		if (total <= MAX_VALUES || share <= 2)
			return share;
	}
}

int cw_page_add_counters(struct cw_page *page, const struct cw_profile *profile,
                         struct cw_error *error)
{
	struct thinner thinner = {
		{ .counters = gather_values },
		cw_sorter_new(sizeof(struct cw_counter_value), SORT_BUDGET_BYTES, compare_values),
		.profile = profile,
		.share = find_share(profile),
	};
	struct cw_page_part part;
	struct cw_json *json = cw_part_begin(&part);
	bool is_thinned = false;

	cw_vec_each(counter, &profile->counters)
		is_thinned |= counter->count > thinner.share;
	if (profile->counters.count)
		cw_selection_read(profile->selection, &(struct cw_sink *){ &thinner.sink }, 1);

	int result = cw_sorter_drain(thinner.sorter, thin, &thinner, error);

	end_run(&thinner);
	cw_json_open(json, NULL, '{');
	cw_json_bool(json, "thinned", is_thinned);
	cw_json_column(json, "track", cw_json_uint, at, &thinner.kept, at->track);
	cw_json_column(json, "step", cw_json_int, at, &thinner.kept,
	               (int64_t)(at->ns - (at > thinner.kept.items ? at[-1].ns : 0)));
	cw_json_column(json, "value", cw_json_real, at, &thinner.kept, at->value);
	cw_json_close(json, '}');
	cw_page_add(page, "counters", &part);
	cw_vec_free(&thinner.kept);
	cw_sorter_free(thinner.sorter);
	return result;
}

int cw_page_add_messages(struct cw_page *page, const struct cw_selection *selection,
                         struct cw_error *error)
{
	CW_VEC(struct message) kept = { 0 };
	struct cw_map heads = { 0 };
	struct cw_page_part part;
	struct cw_json *json = cw_part_begin(&part);
	struct cw_arrows arrows;
	int result = cw_arrows_find(&arrows, selection, error);
	uint64_t stride = arrows.heads.list.count / (MAX_MESSAGES + 1) + 1;

	cw_vec_each(head, &arrows.heads.list)
		if (cw_hash_u64(head->id) % stride == 0)
			cw_map_put(&heads, head->id, (uintptr_t)head);
	cw_vec_each(tail, &arrows.tails.list) {
		const struct cw_arrow_end *head = cw_map_get_pointer(&heads, tail->id);

		if (head)
			cw_vec_push(&kept, (struct message){ tail, head });
	}
	cw_json_open(json, NULL, '{');
	cw_json_uint(json, "stride", stride);
	cw_json_column(json, "from", cw_json_uint, at, &kept, at->tail->track);
	cw_json_column(json, "to", cw_json_uint, at, &kept, at->head->track);
	cw_json_column(json, "step", cw_json_int, at, &kept,
	               (int64_t)(at->tail->ns - (at > kept.items ? at[-1].tail->ns : 0)));
	cw_json_column(json, "length", cw_json_uint, at, &kept, at->head->ns - at->tail->ns);
	cw_json_close(json, '}');
	cw_page_add(page, "messages", &part);
	cw_vec_free(&kept);
	cw_map_free(&heads);
	cw_arrows_free(&arrows);
	return result;
}
