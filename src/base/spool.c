#include "base/spool.h"

#include <sys/mman.h>

#include "base/file.h"

#define WRITE_BYTES (256u << 10)

static void write_out(struct cw_spool *spool)
{
	if (!spool->failure && !spool->file && !(spool->file = cw_file_scratch()))
		spool->failure = -errno;
	if (!spool->failure && spool->file)
		spool->failure = cw_file_write(fileno(spool->file), spool->unwritten.items,
		                               spool->unwritten.count);
	spool->unwritten.count = 0;
}

void cw_spool_append(struct cw_spool *spool, const void *data, size_t size)
{
	cw_buf_append(&spool->unwritten, data, size);
	spool->size += size;
	if (spool->size <= spool->budget_bytes)
		return;
	if (!spool->file) {
		write_out(spool);
		cw_vec_free(&spool->unwritten);
	} else if (spool->unwritten.count >= WRITE_BYTES) {
		write_out(spool);
	}
}

int cw_spool_seal(struct cw_spool *spool, struct cw_error *error)
{
	if (spool->file)
		write_out(spool);
	if (!spool->failure)
		return 0;
	errno = -spool->failure;
	return cw_fail_errno(error, "cannot write to %s (TMPDIR picks another folder)",
	                     cw_file_scratch_folder());
}

const void *cw_spool_read(const struct cw_spool *spool, uint64_t offset, size_t size, cw_buf *room)
{
	if (!spool->file)
		return spool->unwritten.items + offset;
	cw_vec_reserve(room, size);
	return cw_file_read_at(fileno(spool->file), room->items, size, offset) ? NULL : room->items;
}

int cw_spool_map(struct cw_spool *spool, const uint8_t **bytes, struct cw_error *error)
{
	int result = cw_spool_seal(spool, error);

	*bytes = spool->unwritten.items;
	if (result || !spool->file)
		return result;

	void *mapping = mmap(NULL, spool->size, PROT_READ, MAP_SHARED, fileno(spool->file), 0);

	if (mapping == MAP_FAILED)
		return cw_fail_errno(error, "cannot map a file in %s", cw_file_scratch_folder());
	*bytes = spool->mapping = mapping;
	return 0;
}

void cw_spool_clear(struct cw_spool *spool)
{
	if (spool->file || spool->failure)
		cw_spool_free(spool);
	spool->size = spool->unwritten.count = 0;
}

void cw_spool_free(struct cw_spool *spool)
{
	if (spool->mapping)
		munmap(spool->mapping, spool->size);
	if (spool->file)
		fclose(spool->file);
	cw_vec_free(&spool->unwritten);
	*spool = (struct cw_spool){ spool->budget_bytes };
}
