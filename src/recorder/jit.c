#include "recorder/jit.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "binary/perf_map.h"
#include "recorder/procfs.h"

#define FOLDER "/tmp"
#define MAX_FILE_BYTES (256u << 20)
#define PIECE_BYTES (256u << 10)
#define TAIL_BYTES 64u
/* Files get their times from a coarse clock. */
#define CLOCK_SLACK_NS (50 * CW_NS_PER_MS)

struct cw_jit {
	char path[sizeof(FOLDER "/perf-2147483647.map")];
	int folder_fd;     /* the process's own FOLDER, if that is not ours; else -1 */
	uint64_t owner;    /* the process's user */
	uint64_t start_ns; /* since 1970 */
	uint64_t pass, generation;
	const char *obstacle;

	struct cw_perf_map map;
	uint64_t read_bytes;
	uint64_t tail_hash;     /* of the last of those, to tell a file that was written anew */
	struct cw_map nameless; /* from an address to its frame, until a line covers it */
};

static int open_own_folder(int pid)
{
	char *path = cw_format("/proc/%d/root" FOLDER, pid);
	struct stat theirs, ours;
	bool is_ours = !stat(path, &theirs) && !stat(FOLDER, &ours) &&
	               theirs.st_dev == ours.st_dev && theirs.st_ino == ours.st_ino;
	int fd = is_ours ? -1 : open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);

	free(path);
	return fd;
}

static struct cw_jit *start(const struct cw_recorder *recorder, const struct cw_task_image *image)
{
	struct cw_jit *jit = cw_new(struct cw_jit);
	char status[1024];

	snprintf(jit->path, sizeof(jit->path), FOLDER "/perf-%d.map", image->own_pid);
	jit->folder_fd = open_own_folder(image->process->pid);
	cw_file_read_text(status, sizeof(status), "/proc/%d/status", image->process->pid);
	cw_procfs_field(status, "Uid:", &jit->owner);
	jit->start_ns = cw_clock_ns(CLOCK_REALTIME) -
	                cw_excess(cw_recorder_now(recorder), image->process->image_start_ns);
	jit->pass = UINT64_MAX;
	return jit;
}

/* Anybody can write in that folder, and pids come round again. */
static const char *find_obstacle(const struct cw_jit *jit, const struct stat *status)
{
	uint64_t slack_ns = status->st_mtim.tv_nsec ? CLOCK_SLACK_NS : CW_NS_PER_S;

	if (!S_ISREG(status->st_mode))
		return "it is not a plain file";
	if (status->st_uid && status->st_uid != jit->owner && status->st_uid != geteuid())
		return "it belongs to another user";
	if (cw_timespec_ns(status->st_mtim) + slack_ns < jit->start_ns)
		return "it is older than the process";
	return NULL;
}

static uint64_t hash_tail(int fd, uint64_t end)
{
	char tail[TAIL_BYTES];
	size_t size = CW_MIN(end, sizeof(tail));

	return cw_file_read_at(fd, tail, size, end - size) ? 0 : cw_hash_bytes(tail, size);
}

/* A line without its end may be half written, so it waits until `is_final`. */
static void read_lines(struct cw_jit *jit, int fd, uint64_t size, bool is_final)
{
	char *piece = cw_realloc(NULL, PIECE_BYTES + 1, 1);

	for (size_t used = 1; used && jit->read_bytes < size; jit->read_bytes += used) {
		size_t length = CW_MIN(size - jit->read_bytes, PIECE_BYTES);

		if (cw_file_read_at(fd, piece, length, jit->read_bytes))
			break;

		const char *last = memrchr(piece, '\n', length);

		used = last                                ? (size_t)(last + 1 - piece)
		       : is_final || length == PIECE_BYTES ? length
		                                           : 0;
		piece[used] = '\n';
		for (char *line = piece, *end; line < piece + used; line = end + 1) {
			*(end = rawmemchr(line, '\n')) = 0;
			cw_perf_map_add(&jit->map, line);
		}
	}
	free(piece);
}

static void read_news(struct cw_jit *jit, int fd, uint64_t size, bool is_final)
{
	if (jit->read_bytes && hash_tail(fd, jit->read_bytes) != jit->tail_hash) {
		cw_perf_map_free(&jit->map);
		jit->read_bytes = 0;
	}
	if (size > MAX_FILE_BYTES)
		jit->obstacle = "it is larger than 256 MiB";
	if (size > MAX_FILE_BYTES || size <= jit->read_bytes)
		return;
	read_lines(jit, fd, size, is_final);
	jit->tail_hash = hash_tail(fd, jit->read_bytes);
	jit->generation++;
}

static void read_file(struct cw_jit *jit, bool is_final)
{
	const char *path = jit->folder_fd < 0 ? jit->path : jit->path + sizeof(FOLDER);
	int fd = openat(jit->folder_fd, path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
	struct stat status;

	if (fd < 0) {
		jit->obstacle = errno == ENOENT  ? NULL
		                : errno == ELOOP ? "it is a symbolic link"
		                                 : "it cannot be opened";
		return;
	}
	if (!fstat(fd, &status) && !(jit->obstacle = find_obstacle(jit, &status)))
		read_news(jit, fd, (uint64_t)status.st_size, is_final);
	close(fd);
}

static void name_the_nameless(struct cw_catalog *catalog, struct cw_jit *jit)
{
	struct cw_map rest = { 0 };
	const struct cw_map_slot *slot;

	for (size_t position = 0; (slot = cw_map_next(&jit->nameless, &position));) {
		const struct cw_perf_map_entry *entry = cw_perf_map_find(&jit->map, slot->key);

		if (entry)
			cw_catalog_name_frame(catalog, slot->value,
			                      cw_perf_map_name(&jit->map, entry), 0);
		else
			cw_map_put(&rest, slot->key, slot->value);
	}
	cw_map_free(&jit->nameless);
	jit->nameless = rest;
}

static void update(struct cw_recorder *recorder, struct cw_jit *jit, bool is_final)
{
	uint64_t generation = jit->generation;

	jit->pass = recorder->pass;
	read_file(jit, is_final);
	if (jit->generation != generation)
		name_the_nameless(&recorder->catalog, jit);
}

uint64_t cw_jit_update(struct cw_recorder *recorder, struct cw_task_image *image)
{
	if (image->jit && image->jit->pass != recorder->pass)
		update(recorder, image->jit, false);
	return image->jit ? image->jit->generation : 0;
}

uint64_t cw_jit_frame(struct cw_recorder *recorder, struct cw_task_image *image, uint64_t frame)
{
	if (frame < CW_NR_MARKERS || frame & (CW_FRAME_IN_MODULE | CW_FRAME_IN_PYTHON))
		return frame;
	if (!image->jit)
		image->jit = start(recorder, image);
	cw_jit_update(recorder, image);

	struct cw_jit *jit = image->jit;
	struct cw_perf_map_entry *entry = cw_perf_map_find(&jit->map, frame);

	if (entry && !entry->frame) {
		entry->frame = cw_catalog_bare_frame(&recorder->catalog, entry->start);
		cw_catalog_name_frame(&recorder->catalog, entry->frame,
		                      cw_perf_map_name(&jit->map, entry), 0);
	}
	if (!entry && !cw_map_get(&jit->nameless, frame))
		cw_map_put(&jit->nameless, frame, cw_catalog_bare_frame(&recorder->catalog, frame));
	return entry ? entry->frame : cw_map_get(&jit->nameless, frame);
}

void cw_jit_finish(struct cw_recorder *recorder, struct cw_task_image *image)
{
	struct cw_jit *jit = image->jit;

	if (!jit)
		return;
	update(recorder, jit, true);
	if (jit->obstacle)
		cw_catalog_problem(&recorder->catalog, false,
		                   "%s was not used to name JIT-compiled code: %s", jit->path,
		                   jit->obstacle);
	if (jit->map.first_bad_line)
		cw_catalog_problem(&recorder->catalog, false,
		                   "%s:%" PRIu64
		                   ": expected START SIZE NAME; such lines were skipped",
		                   jit->path, jit->map.first_bad_line);
	if (jit->folder_fd >= 0)
		close(jit->folder_fd);
	cw_perf_map_free(&jit->map);
	cw_map_free(&jit->nameless);
	free(jit);
	image->jit = NULL;
}
