#include "import/import.h"

#include <sys/stat.h>

#include "base/file.h"
#include "base/text.h"
#include "import/folder.h"
#include "import/formats.h"
#include "trace/recording.h"

#define KNOWN_FORMATS "HCC, Kineto, Chrome JSON, Coz, rocprof-sys, rocprofv3, rocpd or rocprof"

static const struct format {
	bool (*is)(struct cw_slice start);
	int (*read)(struct cw_builder *builder, struct cw_stream *stream);
} formats[] = {
	{ cw_is_database, cw_read_database }, { cw_is_hcc_log, cw_read_hcc_log },
	{ cw_is_coz_json, cw_read_coz_json }, { cw_is_json, cw_read_json },
	{ cw_is_coz, cw_read_coz },           { cw_is_csv, cw_read_csv },
};

static const struct format *recognise(const struct cw_stream *stream)
{
	for (size_t i = 0; i < CW_COUNT(formats); i++)
		if (formats[i].is(cw_stream_window(stream)))
			return &formats[i];
	return NULL;
}

static int read_stream(struct cw_builder *builder, struct cw_stream *stream,
                       int (*read)(struct cw_builder *, struct cw_stream *))
{
	const char *path = stream->name, *name = cw_text_basename(path);
	size_t nr_losses = builder->trace->nr_losses;
	char *end;
	long pid = strtol(name, &end, 10);

	/* rocprofv3 writes HOST/PID_TABLE.csv. */
	builder->file = path;
	builder->host = cw_builder_scope(builder, 0, cw_slice_between(path, name));
	builder->run = cw_builder_scope(builder, builder->host, cw_folder_run(path));
	builder->likely_pid = *end == '_' && pid > 0 && pid <= INT32_MAX ? (int32_t)pid : 0;

	int result = read(builder, stream);

	if (!result && stream->file.is_cut && builder->trace->nr_losses == nr_losses)
		cw_builder_note_cut(builder, stream->line + 1);
	cw_builder_end_file(builder);
	return result;
}

static int finish(struct cw_builder *builder, int result, struct cw_error *error)
{
	if (!result)
		result = cw_builder_finish(builder, error);
	cw_builder_free(builder);
	return result;
}

static int read_folder_file(struct cw_builder *builder, const char *path, struct cw_error *error)
{
	struct cw_stream stream;
	int result = cw_stream_open(&stream, path, error);
	const struct format *format = recognise(&stream);

	if (!result)
		result = format ? read_stream(builder, &stream, format->read) : CW_NOT_A_TRACE;
	cw_stream_close(&stream);
	return result;
}

static int read_folder(struct cw_builder *builder, const cw_text_vec *paths, struct cw_error *error)
{
	struct cw_trace *trace = builder->trace;
	const char *last_with_spans = NULL;
	size_t nr_read = 0;

	cw_vec_each(path, paths) {
		uint64_t nr_spans = builder->nr_spans;

		if (last_with_spans && cw_folder_repeats(last_with_spans, *path))
			continue;

		int result = read_folder_file(builder, *path, error);

		if (result == CW_LACKS_COLUMN)
			cw_trace_problem(trace, true, "%s", error->message);
		else if (result && result != CW_NOT_A_TRACE)
			return result;
		else if (result &&
		         cw_folder_is_named_as_trace(*path)) /* Perhaps a rank wrote nothing. */
			cw_trace_problem(trace, false, "%s is no trace, and is left out", *path);
		if (builder->nr_spans > nr_spans)
			last_with_spans = *path;
		nr_read += !result;
	}
	trace->is_log &= nr_read == 1;
	if (!nr_read && trace->nr_losses)
		return cw_fail(error, "%s", trace->problems.items[0]);
	return nr_read ? 0
	               : cw_fail(error,
	                         "%s is not a Causeway recording, and holds no trace "
	                         "from " KNOWN_FORMATS,
	                         trace->path);
}

static int open_folder(struct cw_trace *trace, cw_record_echo *echo, struct cw_error *error)
{
	struct cw_builder builder;
	cw_text_vec paths = { 0 };

	if (cw_folder_holds(trace->path, CW_RECORDING_FILE_SUFFIX))
		return cw_recording_open(trace, error);
	cw_builder_init(&builder, trace, echo);

	int result = cw_folder_list(trace->path, &paths, error);

	result = finish(&builder, result ? result : read_folder(&builder, &paths, error), error);
	cw_text_vec_free(&paths);
	return result;
}

/* The reader of recordings seeks, so one that is zipped or piped is copied first. */
static int open_recording(struct cw_trace *trace, struct cw_stream *stream, struct cw_error *error)
{
	const char *name = trace->path;

	if (stream->is_plain_file)
		return cw_recording_open(trace, error);

	int fd = (trace->copy = cw_file_scratch()) ? fileno(trace->copy) : -1;
	int result = cw_stream_save(stream, fd);
	char path[32];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	trace->path = path;
	if (!result)
		result = cw_recording_open(trace, error);
	trace->path = name;
	return result;
}

static int open_stream(struct cw_trace *trace, struct cw_stream *stream, cw_record_echo *echo,
                       struct cw_error *error)
{
	struct cw_slice start = cw_stream_window(stream);
	const struct format *format = recognise(stream);
	struct cw_builder builder;
	int result = CW_NOT_A_TRACE;

	if (cw_slice_starts_with(start, CW_RECORDING_MAGIC))
		return open_recording(trace, stream, error);
	if (!start.size)
		return cw_fail(error, "%s is empty: it holds no records", trace->path);
	cw_builder_init(&builder, trace, echo);
	if (format)
		result = read_stream(&builder, stream, format->read);
	else if (!memchr(start.at, 0,
	                 start.size)) /* A log's records may follow any amount of text. */
		result = read_stream(&builder, stream, cw_read_hcc_log);
	if (result == CW_NOT_A_TRACE && !stream->failure)
		cw_error_set(
			error,
			"%s is not a Causeway recording, and holds no records from " KNOWN_FORMATS,
			trace->path);
	return finish(&builder, result, error);
}

int cw_import_open(struct cw_trace *trace, const char *path, cw_record_echo *echo,
                   struct cw_error *error)
{
	struct cw_stream stream;
	struct stat status;

	if (strcmp(path, "-") != 0 && !stat(path, &status) && S_ISDIR(status.st_mode)) {
		cw_trace_init(trace, path);
		return open_folder(trace, echo, error);
	}

	int result = cw_stream_open(&stream, path, error);

	cw_trace_init(trace, stream.name);
	if (!result)
		result = open_stream(trace, &stream, echo, error);
	cw_stream_close(&stream);
	return result;
}
