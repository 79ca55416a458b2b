#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include "base/alloc.h"

#define MAX_GUESSED_DESCRIPTORS 65536

int cw_file_write(int fd, const void *data, size_t size)
{
	for (const char *at = data; size;) {
		ssize_t written = TEMP_FAILURE_RETRY(write(fd, at, size));

		if (written < 0)
			return -errno;
		at += written;
		size -= (size_t)written;
	}
	return 0;
}

int cw_file_read_at(int fd, void *data, size_t size, uint64_t offset)
{
	for (char *at = data; size;) {
		ssize_t got = TEMP_FAILURE_RETRY(pread(fd, at, size, (off_t)offset));

		if (!got)
			errno = ENODATA;
		if (got <= 0)
			return -errno;
		at += got;
		offset += (uint64_t)got;
		size -= (size_t)got;
	}
	return 0;
}

int cw_file_read_text(char *text, size_t capacity, const char *path_format, ...)
{
	char path[PATH_MAX];
	va_list arguments;

	va_start(arguments, path_format);
	vsnprintf(path, sizeof(path), path_format, arguments);
	va_end(arguments);

	int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t got = fd < 0 ? -1 : TEMP_FAILURE_RETRY(read(fd, text, capacity - 1));
	int code = got < 0 ? errno : 0;

	if (fd >= 0)
		close(fd);
	text[got < 0 ? 0 : got] = 0;
	errno = code;
	return -code;
}

const char *cw_file_scratch_folder(void)
{
	const char *folder = getenv("TMPDIR");

	return folder && *folder ? folder : "/tmp";
}

FILE *cw_file_scratch(void)
{
	char *path = cw_format("%s/causeway.XXXXXX", cw_file_scratch_folder());
	int fd = mkostemp(path, O_CLOEXEC);

	if (fd >= 0)
		unlink(path);
	free(path);
	return fd < 0 ? NULL : fdopen(fd, "w+");
}

static void close_unless_kept(int fd, const int *keep, size_t nr_keep)
{
	for (size_t i = 0; i < nr_keep; i++)
		if (fd == keep[i])
			return;
	close(fd);
}

void cw_file_close_all_but(const int *keep, size_t nr_keep)
{
	DIR *folder = opendir("/proc/self/fd");

	/* There is no /proc, or no descriptor to read it with. */
	for (long fd = folder ? 0 : CW_MIN(sysconf(_SC_OPEN_MAX), MAX_GUESSED_DESCRIPTORS);
	     fd-- > 0;)
		close_unless_kept((int)fd, keep, nr_keep);
	for (struct dirent *entry; folder && (entry = readdir(folder));) {
		int fd = (int)strtol(entry->d_name, NULL, 10);

		if (entry->d_name[0] != '.' && fd != dirfd(folder))
			close_unless_kept(fd, keep, nr_keep);
	}
	if (folder)
		closedir(folder);
}
