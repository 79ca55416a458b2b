#include "binary/program.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/text.h"
#include "binary/elf_file.h"

#define MAX_INTERPRETERS 4

/* 0 or an error number. */
static int check_runnable(const char *path)
{
	struct stat status;

	if (stat(path, &status))
		return errno;
	if (S_ISDIR(status.st_mode))
		return EISDIR;
	return eaccess(path, X_OK) ? errno : 0;
}

char *cw_program_find(const char *name)
{
	const char *folders = getenv("PATH");
	int failure = ENOENT;

	if (strchr(name, '/'))
		return (errno = check_runnable(name)) ? NULL : cw_strdup(name);
	for (const char *at = folders ? folders : "/bin:/usr/bin"; *name; at++) {
		int length = (int)strcspn(at, ":");
		char *path = cw_format("%.*s/%s", length ? length : 1, length ? at : ".", name);
		int result = check_runnable(path);

		if (!result)
			return path;
		/* A folder that we may not search is no reason; a file that we may not run is. */
		if (result == EACCES && !access(path, F_OK))
			failure = EACCES;
		free(path);
		if (!*(at += length))
			break;
	}
	errno = failure;
	return NULL;
}

static bool gains_privilege(const char *path)
{
	struct stat status;
	struct statvfs mount;

	if (stat(path, &status) || (!statvfs(path, &mount) && mount.f_flag & ST_NOSUID))
		return false;
	return (status.st_mode & S_ISUID && status.st_uid != getuid()) ||
	       (status.st_mode & S_ISGID && status.st_gid != getgid()) ||
	       (getuid() && getxattr(path, "security.capability", NULL, 0) > 0);
}

static bool is_static(Elf *elf, const char *path)
{
	GElf_Phdr header;

	for (int i = 0; gelf_getphdr(elf, i, &header); i++)
		if (header.p_type == PT_INTERP)
			return false;
	/* The loader itself has no loader, and does preload. */
	return !cw_text_starts_with(cw_text_basename(path), "ld-");
}

static const char *find_obstacle(const char *path, int nr_interpreters)
{
	char line[256];

	cw_file_read_text(line, sizeof(line), "%s", path);
	if (cw_text_starts_with(line, "#!") && nr_interpreters < MAX_INTERPRETERS) {
		char *interpreter = line + 2 + strspn(line + 2, " \t");

		interpreter[strcspn(interpreter, " \t\n")] = 0;
		return find_obstacle(interpreter, nr_interpreters + 1);
	}
	if (gains_privilege(path))
		return "it is setuid, setgid or has capabilities, so the loader keeps profilers "
		       "out. "
		       "Profile a copy without them";

	struct cw_elf_file file = cw_elf_open(open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK));
	const char *obstacle = NULL;

	if (file.elf && gelf_getclass(file.elf) != ELFCLASS64)
		obstacle = "it is a 32-bit program. Build it for 64 bits";
	else if (file.elf && is_static(file.elf, path))
		obstacle = "it is statically linked, so nothing can be loaded into it. "
			   "Link it dynamically";
	cw_elf_close(&file);
	return obstacle;
}

const char *cw_program_obstacle(const char *path)
{
	struct stat status;

	return stat(path, &status) || !S_ISREG(status.st_mode) ? NULL : find_obstacle(path, 0);
}
