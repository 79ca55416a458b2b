#include "analysis/rows.h"

#include <fcntl.h>
#include <sys/mman.h>

#include "base/file.h"

#define BUDGET_BYTES (32u << 20)

/* The space is claimed first: a full disk would otherwise end us with SIGBUS. */
static void *map(FILE *file, size_t bytes)
{
	if (!file || posix_fallocate(fileno(file), 0, (off_t)bytes))
		return MAP_FAILED;
	return mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fileno(file), 0);
}

void *cw_rows_enlarge(void *items, size_t *capacity, FILE **file, size_t needed, size_t item_bytes)
{
	size_t old_bytes = *capacity * item_bytes;

	if (!*file && needed * item_bytes <= BUDGET_BYTES)
		return cw_vec_enlarge(items, capacity, needed, item_bytes);
	*capacity = CW_MAX(needed, *capacity + *capacity / 2);

	FILE *old_file = *file;

	if (!old_file)
		*file = cw_file_scratch();

	void *larger = map(*file, *capacity * item_bytes);

	/* With no room on disk, memory has to do. */
	if (larger == MAP_FAILED) {
		if (*file && !old_file)
			fclose(*file);
		*file = NULL;
		larger = cw_realloc(NULL, *capacity, item_bytes);
	}
	if (old_file && *file) {
		munmap(items, old_bytes);
		return larger;
	}
	if (old_bytes)
		memcpy(larger, items, old_bytes);
	cw_rows_release(items, old_bytes, old_file);
	return larger;
}

void cw_rows_release(void *items, size_t bytes, FILE *file)
{
	if (file) {
		munmap(items, bytes);
		fclose(file);
	} else {
		free(items);
	}
}
