#include "import/stream.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/file.h"

#define READ_BYTES (256u << 10)

static void read_more(struct cw_stream *stream, cw_buf *to, size_t size)
{
	stream->failure = cw_unzip_read(&stream->file, to, size, stream->error);
}

/* Leaves half a character for the next time. */
static void convert(struct cw_stream *stream)
{
	cw_buf *from = &stream->utf16, *to = &stream->window;
	size_t room = 2 * from->count;

	cw_vec_reserve(to, to->count + room);

	char *in = (char *)from->items, *out = (char *)to->items + to->count;

	if (iconv(stream->converter, &in, &from->count, &out, &room) == (size_t)-1 &&
	    errno != EINVAL)
		stream->failure =
			cw_fail(stream->error, "%s: this is not valid UTF-16", stream->name);
	memmove(from->items, in, from->count);
	to->count = (size_t)(out - (char *)to->items);
}

static void show_window(struct cw_stream *stream)
{
	cw_buf *window = &stream->window;

	cw_vec_reserve(window, window->count + CW_STREAM_PADDING);
	stream->at = (const char *)window->items;
	stream->end = memset(window->items + window->count, 0, CW_STREAM_PADDING);
}

bool cw_stream_refill(struct cw_stream *stream)
{
	size_t kept = cw_stream_window(stream).size, size = CW_MAX(READ_BYTES, kept);

	if (stream->file.has_ended || stream->failure)
		return false;
	if (kept >= CW_STREAM_MAX_MIB << 20) {
		stream->failure = cw_fail(stream->error,
		                          "%s:%" PRIu64 ": a line or a string is over %u MiB long",
		                          stream->name, stream->line + 1, CW_STREAM_MAX_MIB);
		return false;
	}
	stream->window_offset = cw_stream_offset(stream);
	memmove(stream->window.items, stream->at, kept);
	stream->window.count = kept;
	read_more(stream, stream->converter ? &stream->utf16 : &stream->window, size);
	if (stream->converter)
		convert(stream);
	show_window(stream);
	return stream->window.count > kept && !stream->failure;
}

static const char *utf16_encoding(const cw_buf *start)
{
	const uint8_t *bytes = start->items;

	if (start->count < 4)
		return NULL;
	if (!memcmp(bytes, "\xff\xfe", 2) || (bytes[0] && !bytes[1] && bytes[2] && !bytes[3]))
		return "UTF-16LE";
	if (!memcmp(bytes, "\xfe\xff", 2) || (!bytes[0] && bytes[1] && !bytes[2] && bytes[3]))
		return "UTF-16BE";
	return NULL;
}

static void read_start(struct cw_stream *stream)
{
	read_more(stream, &stream->window, READ_BYTES);

	const char *encoding = utf16_encoding(&stream->window);
	iconv_t converter = encoding ? iconv_open("UTF-8", encoding) : NULL;

	if (converter && (intptr_t)converter != -1) {
		stream->converter = converter;
		stream->utf16 = stream->window;
		stream->window = (cw_buf){ 0 };
		convert(stream);
	}
	show_window(stream);

	struct cw_slice text = cw_stream_window(stream);

	cw_slice_take_prefix(&text, "\xef\xbb\xbf");
	stream->at = text.at;
	/* Spreadsheets on a Mac may end lines with CR alone. */
	stream->newline = cw_slice_find(text, "\n") || !cw_slice_find(text, "\r") ? '\n' : '\r';
}

int cw_stream_open(struct cw_stream *stream, const char *path, struct cw_error *error)
{
	bool is_stdin = !strcmp(path, "-");
	int fd = is_stdin ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);

	*stream = (struct cw_stream){ is_stdin ? "standard input" : path, "", "", .error = error };
	if (fd < 0)
		return cw_fail_errno(error, "cannot read %s", stream->name);
	if ((stream->failure = cw_unzip_open(&stream->file, fd, stream->name, error)))
		return stream->failure;
	read_start(stream);
	stream->is_plain_file = !is_stdin && !stream->file.is_zipped && lseek(fd, 0, SEEK_CUR) >= 0;
	return stream->failure;
}

void cw_stream_close(struct cw_stream *stream)
{
	cw_unzip_close(&stream->file);
	if (stream->converter)
		iconv_close(stream->converter);
	cw_vec_free(&stream->window);
	cw_vec_free(&stream->utf16);
}

bool cw_stream_line(struct cw_stream *stream, struct cw_slice *line)
{
	const char *end;

	while (!(end = memchr(stream->at, stream->newline, cw_stream_window(stream).size)))
		if (!cw_stream_refill(stream))
			break;
	if (stream->failure || stream->at == stream->end)
		return false;
	*line = cw_slice_between(stream->at, end ? end : stream->end);
	stream->at = end ? end + 1 : stream->end;
	stream->lacks_newline = !end;
	stream->line++;
	/* DOS editors end a file with Ctrl-Z. */
	if (!end)
		cw_slice_take_suffix(line, "\x1a");
	while (cw_slice_take_suffix(line, "\r"))
		;
	return true;
}

int cw_stream_save(struct cw_stream *stream, int fd)
{
	bool is_written = fd >= 0;

	while (is_written && (stream->at < stream->end || cw_stream_refill(stream))) {
		is_written = !cw_file_write(fd, stream->at, cw_stream_window(stream).size);
		stream->at = stream->end;
	}
	return is_written ? stream->failure
	                  : cw_fail_errno(stream->error,
	                                  "cannot write to %s (TMPDIR picks another folder)",
	                                  cw_file_scratch_folder());
}
