/* pprof's gzipped profile.proto. Its ids are the trace's, plus 1 where ours may be 0. */
#include <zlib.h>

#include "analysis/profile.h"
#include "export/export.h"
#include "export/protobuf.h"

enum {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE,
	PROFILE_MAPPING,
	PROFILE_LOCATION,
	PROFILE_FUNCTION,
	PROFILE_STRING,
	PROFILE_TIME = 9,
	PROFILE_DURATION,
	PROFILE_PERIOD_TYPE,
	PROFILE_PERIOD,
	PROFILE_COMMENT
};
enum { VALUE_TYPE = 1, VALUE_UNIT };
enum { SAMPLE_LOCATION = 1, SAMPLE_VALUE, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_TEXT, LABEL_NUMBER };
enum {
	MAPPING_ID = 1,
	MAPPING_LIMIT = 3,
	MAPPING_FILE = 5,
	MAPPING_BUILD_ID,
	MAPPING_HAS_FUNCTIONS,
	MAPPING_HAS_INLINES = 10
};
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_ADDRESS, LOCATION_LINE };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_FILE = 4 };

struct pprof {
	const struct cw_trace *trace;
	cw_buf message;
	struct cw_intern strings;
	/* pprof gives a function one file, so each pair of the two is a function of its own. */
	struct cw_map functions;
};

static uint32_t string_index(struct pprof *pprof, const char *text)
{
	return cw_intern_text(&pprof->strings, text, NULL) - 1;
}

static void put_string(struct pprof *pprof, unsigned field, const char *text)
{
	cw_proto_uint(&pprof->message, field, string_index(pprof, text));
}

static void put_value_type(struct pprof *pprof, unsigned field, const char *type, const char *unit)
{
	size_t mark = cw_proto_open(&pprof->message, field);

	put_string(pprof, VALUE_TYPE, type);
	put_string(pprof, VALUE_UNIT, unit);
	cw_proto_close(&pprof->message, mark);
}

static void put_label(struct pprof *pprof, const char *key, const char *text, uint64_t number)
{
	size_t mark = cw_proto_open(&pprof->message, SAMPLE_LABEL);

	put_string(pprof, LABEL_KEY, key);
	if (text)
		put_string(pprof, LABEL_TEXT, text);
	else
		cw_proto_uint(&pprof->message, LABEL_NUMBER, number);
	cw_proto_close(&pprof->message, mark);
}

static void put_samples(struct pprof *pprof, const struct cw_group *thread)
{
	const struct cw_trace *trace = pprof->trace;
	const struct cw_track *track = &trace->tracks.items[thread->key];
	const struct cw_map_slot *slot;
	cw_buf *out = &pprof->message;

	for (size_t position = 0; (slot = cw_map_next(&thread->stack_weights, &position));) {
		size_t sample = cw_proto_open(out, PROFILE_SAMPLE),
		       packed = cw_proto_open(out, SAMPLE_LOCATION);

		for (uint64_t stack = slot->key; stack; stack = trace->stacks.items[stack].parent)
			cw_buf_varint(out, trace->stacks.items[stack].location + UINT64_C(1));
		cw_proto_close(out, packed);
		cw_proto_uint(out, SAMPLE_VALUE, slot->value);
		cw_proto_uint(out, SAMPLE_VALUE, slot->value * trace->sampling.period_ns);
		put_label(pprof, "pid", NULL, (uint32_t)trace->processes.items[track->process].pid);
		put_label(pprof, "tid", NULL, track->number);
		put_label(pprof, "thread", track->name, 0);
		cw_proto_close(out, sample);
	}
}

static void put_mapping(struct pprof *pprof, uint32_t id)
{
	const struct cw_module *module = &pprof->trace->modules.items[id];
	cw_buf *out = &pprof->message;
	size_t mark = cw_proto_open(out, PROFILE_MAPPING);

	cw_proto_uint(out, MAPPING_ID, id);
	cw_proto_uint(out, MAPPING_LIMIT, UINT32_MAX);
	put_string(pprof, MAPPING_FILE, module->path);
	put_string(pprof, MAPPING_BUILD_ID, module->build_id);
	/* Or pprof would look the addresses up again. */
	for (unsigned field = MAPPING_HAS_FUNCTIONS; field <= MAPPING_HAS_INLINES; field++)
		cw_proto_uint(out, field, true);
	cw_proto_close(out, mark);
}

static uint64_t function_id(struct pprof *pprof, const struct cw_frame *frame)
{
	uint64_t key = cw_map_key(frame->function, string_index(pprof, frame->file));
	uint64_t id = cw_map_get(&pprof->functions, key);

	if (!id)
		cw_map_put(&pprof->functions, key, id = pprof->functions.count + 1);
	return id;
}

static void put_location(struct pprof *pprof, uint32_t id)
{
	const struct cw_location *location = &pprof->trace->locations.items[id];
	cw_buf *out = &pprof->message;
	size_t mark = cw_proto_open(out, PROFILE_LOCATION);

	cw_proto_uint(out, LOCATION_ID, id + UINT64_C(1));
	cw_proto_uint(out, LOCATION_MAPPING, location->module);
	cw_proto_uint(out, LOCATION_ADDRESS, location->address);
	for (uint32_t i = 0; i < location->nr_frames; i++) {
		const struct cw_frame *frame =
			&pprof->trace->frames.items[location->first_frame + i];
		size_t line = cw_proto_open(out, LOCATION_LINE);

		cw_proto_uint(out, LINE_FUNCTION, function_id(pprof, frame));
		cw_proto_uint(out, LINE_NUMBER, frame->line);
		cw_proto_close(out, line);
	}
	cw_proto_close(out, mark);
}

static void put_tables(struct pprof *pprof)
{
	const struct cw_trace *trace = pprof->trace;
	const struct cw_map_slot *slot;
	cw_buf *out = &pprof->message;

	for (uint32_t id = 1; id < trace->modules.count; id++)
		put_mapping(pprof, id);
	for (uint32_t id = 0; id < trace->locations.count; id++)
		put_location(pprof, id);
	for (size_t position = 0; (slot = cw_map_next(&pprof->functions, &position));) {
		size_t mark = cw_proto_open(out, PROFILE_FUNCTION);

		cw_proto_uint(out, FUNCTION_ID, slot->value);
		put_string(pprof, FUNCTION_NAME, trace->functions.items[slot->key >> 32].name);
		cw_proto_uint(out, FUNCTION_FILE, (uint32_t)slot->key);
		cw_proto_close(out, mark);
	}
	cw_vec_each(string, &pprof->strings.entries)
		cw_proto_text(out, PROFILE_STRING, string->bytes);
}

static void write_gzipped(const cw_buf *bytes, FILE *out)
{
	z_stream stream = { .next_in = bytes->items };
	uint8_t piece[1 << 16];

	if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, 16 + MAX_WBITS, 8,
	                 Z_DEFAULT_STRATEGY))
		cw_out_of_memory();
	for (int result = Z_OK; result == Z_OK;) {
		size_t left = (size_t)(bytes->items + bytes->count - stream.next_in);

		stream.avail_in = (uInt)CW_MIN(left, UINT32_MAX);
		stream.next_out = piece;
		stream.avail_out = sizeof(piece);
		result = deflate(&stream, left == stream.avail_in ? Z_FINISH : Z_NO_FLUSH);
		fwrite(piece, 1, sizeof(piece) - stream.avail_out, out);
	}
	deflateEnd(&stream);
}

int cw_export_pprof(const struct cw_selection *selection, FILE *out, struct cw_error *error)
{
	const struct cw_trace *trace = selection->trace;
	const char *time = trace->sampling.includes_blocked ? "wall" : "cpu";
	struct pprof pprof = { .trace = trace };
	struct cw_profile profile;

	cw_profile_compute(&profile, selection, CW_BY_THREAD);
	string_index(&pprof, "");
	put_value_type(&pprof, PROFILE_SAMPLE_TYPE, "samples", "count");
	put_value_type(&pprof, PROFILE_SAMPLE_TYPE, time, "nanoseconds");
	put_value_type(&pprof, PROFILE_PERIOD_TYPE, time, "nanoseconds");
	cw_proto_uint(&pprof.message, PROFILE_PERIOD, trace->sampling.period_ns);
	cw_proto_uint(&pprof.message, PROFILE_TIME, trace->realtime_ns);
	cw_proto_uint(&pprof.message, PROFILE_DURATION, selection->wall_ns);
	cw_vec_each(problem, &trace->problems)
		put_string(&pprof, PROFILE_COMMENT, *problem);
	cw_vec_each(thread, &profile.groups)
		put_samples(&pprof, *thread);
	put_tables(&pprof);
	write_gzipped(&pprof.message, out);
	cw_vec_free(&pprof.message);
	cw_intern_free(&pprof.strings);
	cw_map_free(&pprof.functions);
	cw_profile_free(&profile);
	return 0;
}
