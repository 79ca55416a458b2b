#include "import/unzip.h"

#include <errno.h>
#include <unistd.h>

#define INPUT_BYTES (64u << 10)
#define GZIP_MAGIC "\x1f\x8b"
#define MAGIC_BYTES 2u
#define GZIP_WINDOW_BITS (MAX_WBITS + 16)
/* Real traces shrink some 20 times. */
#define MAX_RATIO 250u
#define FREE_BYTES (128u << 20)

/* Adds to `*count` until that reaches `least`, or the file ends. */
static int fill(struct cw_unzip *file, uint8_t *bytes, size_t *count, size_t least, size_t room,
                struct cw_error *error)
{
	while (*count < least) {
		ssize_t got = read(file->fd, bytes + *count, room - *count);

		if (!got)
			break;
		if (got < 0 && errno != EINTR)
			return cw_fail_errno(error, "cannot read %s", file->name);
		*count += (size_t)CW_MAX(got, 0);
		file->read_bytes += (size_t)CW_MAX(got, 0);
	}
	return 0;
}

static int want_input(struct cw_unzip *file, size_t least, struct cw_error *error)
{
	z_stream *zlib = &file->zlib;
	size_t count = zlib->avail_in;

	if (count >= least)
		return 0;
	zlib->next_in = memmove(file->input, zlib->next_in, count);

	int result = fill(file, file->input, &count, least, INPUT_BYTES, error);

	zlib->avail_in = (unsigned)count;
	return result;
}

/* Zipped files may be joined end to end. As for gzip, anything else that follows is padding. */
static int find_member(struct cw_unzip *file, struct cw_error *error)
{
	int result = want_input(file, MAGIC_BYTES, error);

	file->is_in_member = file->zlib.avail_in >= MAGIC_BYTES &&
	                     !memcmp(file->zlib.next_in, GZIP_MAGIC, MAGIC_BYTES);
	return result;
}

int cw_unzip_open(struct cw_unzip *file, int fd, const char *name, struct cw_error *error)
{
	*file = (struct cw_unzip){ name, fd, .input = cw_alloc(INPUT_BYTES, 1) };
	file->zlib.next_in = file->input;
	if (inflateInit2(&file->zlib, GZIP_WINDOW_BITS) != Z_OK)
		cw_out_of_memory();

	int result = find_member(file, error);

	file->is_zipped = file->is_in_member;
	return result;
}

void cw_unzip_close(struct cw_unzip *file)
{
	if (!file->input)
		return;
	inflateEnd(&file->zlib);
	close(file->fd);
	free(file->input);
	file->input = NULL;
}

static int copy(struct cw_unzip *file, cw_buf *to, size_t end, struct cw_error *error)
{
	size_t held = CW_MIN(file->zlib.avail_in, end - to->count);

	cw_buf_append(to, file->zlib.next_in, held);
	file->zlib.next_in += held;
	file->zlib.avail_in -= (unsigned)held;
	return fill(file, to->items, &to->count, end, end, error);
}

static int inflate_some(struct cw_unzip *file, cw_buf *to, size_t end, struct cw_error *error)
{
	z_stream *zlib = &file->zlib;
	int result = want_input(file, 1, error);

	if (result)
		return result;
	zlib->next_out = to->items + to->count;
	zlib->avail_out = (unsigned)(end - to->count);

	int code = inflate(zlib, Z_NO_FLUSH);

	file->given_bytes += end - zlib->avail_out - to->count;
	to->count = end - zlib->avail_out;
	file->is_cut = code == Z_BUF_ERROR;
	if (code == Z_MEM_ERROR)
		cw_out_of_memory();
	if (code == Z_STREAM_END) {
		inflateReset(zlib);
		return find_member(file, error);
	}
	return code == Z_OK || file->is_cut
	               ? 0
	               : cw_fail(error, "%s: the gzip data is damaged (%s)", file->name,
	                         zlib->msg ? zlib->msg : zError(code));
}

int cw_unzip_read(struct cw_unzip *file, cw_buf *to, size_t size, struct cw_error *error)
{
	size_t end = to->count + size;

	cw_vec_reserve(to, end);

	int result = file->is_zipped ? 0 : copy(file, to, end, error);

	while (!result && file->is_in_member && !file->is_cut && to->count < end)
		result = inflate_some(file, to, end, error);
	file->has_ended = to->count < end;
	if (!result && file->given_bytes > FREE_BYTES &&
	    file->given_bytes / MAX_RATIO > file->read_bytes)
		return cw_fail(error,
		               "%s unzips to over %u times its size. If it is no compression bomb, "
		               "unzip it first",
		               file->name, MAX_RATIO);
	return result;
}
