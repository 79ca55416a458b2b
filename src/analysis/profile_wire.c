#include "analysis/profile_wire.h"

static void encode_group(const struct cw_group *group, cw_buf *out)
{
	cw_buf_varint(out, group->key);
	cw_buf_varint(out, group->nr_samples);
	cw_map_encode(&group->stack_weights, out);
	cw_buf_varint(out, group->spans.count);
	cw_vec_each(span, &group->spans) {
		cw_buf_append(out, *span, offsetof(struct cw_span_total, durations));
		cw_distribution_encode(&(*span)->durations, out);
	}
	cw_buf_varint(out, group->points.count);
	cw_vec_each(point, &group->points)
		cw_buf_append(out, *point, sizeof(**point));
}

static void read_bytes(struct cw_cursor *in, void *to, size_t size)
{
	memcpy(to, cw_read_slice(in, size).at, size);
}

static void decode_group(struct cw_group *group, struct cw_cursor *in)
{
	group->key = (uint32_t)cw_read_varint(in);
	group->nr_samples = cw_read_varint(in);
	cw_map_merge_encoded(&group->stack_weights, in);
	for (uint64_t left = cw_read_varint(in); left; left--) {
		struct cw_span_total *span = cw_new(struct cw_span_total);

		read_bytes(in, span, offsetof(struct cw_span_total, durations));
		span->durations = cw_distribution_decode(in);
		cw_vec_push(&group->spans, span);
	}
	for (uint64_t left = cw_read_varint(in); left; left--) {
		cw_vec_push(&group->points, cw_new(struct cw_point_total));
		read_bytes(in, *cw_vec_last(&group->points), sizeof(struct cw_point_total));
	}
}

void cw_profile_encode(const struct cw_profile *profile, cw_buf *out)
{
	encode_group(&profile->whole, out);
	cw_buf_varint(out, profile->groups.count);
	cw_vec_each(group, &profile->groups)
		encode_group(*group, out);
	cw_vec_each(counter, &profile->counters)
		if (counter->count)
			cw_buf_append(out, counter, sizeof(*counter));
}

struct cw_profile cw_profile_decode(struct cw_cursor *in)
{
	struct cw_profile profile = { 0 };

	decode_group(&profile.whole, in);
	for (uint64_t left = cw_read_varint(in); left; left--) {
		cw_vec_push(&profile.groups, cw_new(struct cw_group));
		decode_group(*cw_vec_last(&profile.groups), in);
	}
	for (size_t i = 0; cw_cursor_left(in); i++)
		read_bytes(in, cw_vec_at(&profile.counters, i), sizeof(struct cw_counter_total));
	return profile;
}
