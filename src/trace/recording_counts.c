#include "trace/recording_counts.h"

#include "format/counters.h"

/* Counters are described in order, except where a chunk was lost. */
#define MAX_LOST_COUNTERS (1u << 20)

static void read_blocks(struct cw_trace *trace, const struct cw_counted_function *function,
                        struct cw_cursor *in)
{
	struct cw_counted_code *code = &trace->counted;
	struct cw_source_line last = function->source;
	uint64_t end = function->address;

	for (uint32_t i = 0; i < function->nr_blocks && !in->failed; i++) {
		struct cw_counted_block block = { end + (uint64_t)cw_read_zigzag(in),
			                          .first_line = (uint32_t)code->lines.count };

		block.bytes = (uint32_t)cw_read_varint(in);
		for (uint64_t left = cw_read_varint(in); left && !in->failed; left--) {
			uint64_t step = cw_read_varint(in);

			last.line += (uint32_t)cw_unzigzag(step >> 1);
			if (step & 1)
				last.file = cw_trace_text(trace, cw_read_blob(in));
			cw_vec_push(&code->lines, last);
			block.nr_lines++;
		}
		cw_vec_push(&code->blocks, block);
		end = block.address + block.bytes;
	}
}

/* Each rank of a job describes the same code, which is kept once. */
static const struct cw_counted_function *
add_function(struct cw_trace *trace, struct cw_counted_function function, struct cw_cursor *in)
{
	struct cw_counted_code *code = &trace->counted;
	uint64_t key = cw_map_key(function.function, (uint32_t)function.address);
	uint64_t place = cw_map_get(&code->function_places, key);

	if (place) {
		const struct cw_counted_function *known = &code->functions.items[place - 1];

		if (known->counting == function.counting && known->nr_blocks == function.nr_blocks)
			return known;
	}
	function.first_block = (uint32_t)code->blocks.count;
	read_blocks(trace, &function, in);
	if (in->failed)
		return NULL;
	cw_vec_push(&code->functions, function);
	cw_map_put(&code->function_places, key, code->functions.count);
	return cw_vec_last(&code->functions);
}

bool cw_read_counted_function(struct cw_trace *trace, struct cw_recording_file *file,
                              struct cw_cursor *in)
{
	uint64_t counting = cw_read_varint(in);
	struct cw_function named = { .module = (uint32_t)cw_map_get(&file->modules,
		                                                    cw_read_varint(in)) };
	struct cw_counted_function function = { (enum cw_counting)counting,
		                                .address = cw_read_varint(in) };

	named.name = cw_trace_text(trace, cw_read_blob(in));
	function.signature = cw_trace_text(trace, cw_read_blob(in));
	function.source.file = cw_trace_text(trace, cw_read_blob(in));
	function.source.line = (uint32_t)cw_read_varint(in);
	function.obstacle = cw_trace_text(trace, cw_read_blob(in));

	uint64_t first_counter = cw_read_varint(in), nr_blocks = cw_read_varint(in);

	if (in->failed || !counting || counting >= CW_NR_COUNTINGS ||
	    nr_blocks > cw_cursor_left(in) ||
	    first_counter > CW_MIN(file->counters.count + MAX_LOST_COUNTERS, CW_MAX_MAX_COUNTERS))
		return false;
	function.function = cw_trace_function(trace, named);
	function.nr_blocks = (uint32_t)nr_blocks;

	const struct cw_counted_function *added = add_function(trace, function, in);

	for (uint32_t i = 0; added && i < added->nr_blocks; i++)
		*cw_vec_at(&file->counters, first_counter + i) = added->first_block + i + 1;
	return added;
}

bool cw_read_counts(struct cw_trace *trace, struct cw_recording_file *file, struct cw_cursor *in)
{
	struct cw_counted_code *code = &trace->counted;
	uint64_t group = cw_read_varint(in);
	int32_t rank = group ? (int32_t)((group - 1) & INT32_MAX) : file->rank;

	for (uint64_t counter = 0; cw_cursor_left(in);) {
		counter += cw_read_varint(in);

		uint64_t growth = cw_read_varint(in);

		if (counter >= file->counters.count || !file->counters.items[counter])
			continue;

		uint64_t key = cw_map_key(file->counters.items[counter], (uint32_t)rank);
		uint64_t place = cw_map_get(&code->count_places, key);

		if (!place) {
			cw_vec_push(
				&code->counts,
				(struct cw_block_count){ file->counters.items[counter] - 1, rank });
			cw_map_put(&code->count_places, key, place = code->counts.count);
		}
		code->counts.items[place - 1].count += growth;
	}
	return true;
}
