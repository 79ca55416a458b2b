#include "binary/elf_file.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/alloc.h"
#include "base/text.h"

/* Smaller files are read, so that one overwritten meanwhile cannot raise SIGBUS. */
#define MAP_FROM_BYTES (64 << 20)

struct cw_elf_file cw_elf_open(int fd)
{
	struct cw_elf_file file = { .fd = fd };
	struct stat status;

	elf_version(EV_CURRENT);
	if (fd >= 0 && !fstat(fd, &status) && S_ISREG(status.st_mode))
		file.elf = elf_begin(
			fd, status.st_size < MAP_FROM_BYTES ? ELF_C_READ : ELF_C_READ_MMAP, NULL);
	if (elf_kind(file.elf) != ELF_K_ELF)
		cw_elf_close(&file);
	return file;
}

void cw_elf_close(struct cw_elf_file *file)
{
	elf_end(file->elf);
	if (file->fd >= 0)
		close(file->fd);
	*file = (struct cw_elf_file){ .fd = -1 };
}

Elf_Scn *cw_elf_section(Elf *elf, const char *name, GElf_Shdr *header)
{
	GElf_Shdr scratch;
	size_t names;

	if (!header)
		header = &scratch;
	if (!elf || elf_getshdrstrndx(elf, &names))
		return NULL;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		const char *found = gelf_getshdr(section, header)
		                            ? elf_strptr(elf, names, header->sh_name)
		                            : NULL;

		if (found && !strcmp(found, name) && header->sh_type != SHT_NOBITS)
			return section;
	}
	return NULL;
}

/* Not libdw's function, which in a static link brings in libdwfl, liblzma and libbz2. */
struct cw_cursor cw_elf_build_id(Elf *elf)
{
	for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));) {
		GElf_Shdr header;
		GElf_Nhdr note;
		bool is_note = gelf_getshdr(section, &header) && header.sh_type == SHT_NOTE;
		Elf_Data *data = is_note ? elf_getdata(section, NULL) : NULL;

		for (size_t at = 0, name, id;
		     data && (at = gelf_getnote(data, at, &note, &name, &id));)
			if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof("GNU") &&
			    !memcmp((const char *)data->d_buf + name, "GNU", sizeof("GNU")))
				return cw_cursor_of((const char *)data->d_buf + id, note.n_descsz);
	}
	return cw_cursor_of(NULL, 0);
}

static uint32_t checksum_of(int fd)
{
	uint8_t bytes[1 << 16];
	uLong sum = 0;
	ssize_t got;

	for (off_t offset = 0; (got = pread(fd, bytes, sizeof(bytes), offset)) > 0; offset += got)
		sum = crc32(sum, bytes, (uInt)got);
	return (uint32_t)sum;
}

struct search {
	struct cw_cursor build_id;
	GElf_Word checksum;
	struct cw_elf_file found;
};

/* Frees `path`. */
static void try_path(struct search *search, char *path)
{
	if (!search->found.elf) {
		struct cw_elf_file file =
			cw_elf_open(open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK));
		struct cw_cursor id = cw_elf_build_id(file.elf);
		size_t size = cw_cursor_left(&search->build_id);
		bool has_symbols = cw_elf_section(file.elf, ".symtab", NULL) ||
		                   cw_elf_section(file.elf, ".debug_info", NULL);

		if (has_symbols && size == cw_cursor_left(&id) &&
		    (size ? !memcmp(id.at, search->build_id.at, size)
		          : checksum_of(file.fd) == search->checksum))
			search->found = file;
		else
			cw_elf_close(&file);
	}
	free(path);
}

struct cw_elf_file cw_elf_open_debug_file(Elf *elf, const char *path, const char *folders)
{
	struct search search = { .build_id = cw_elf_build_id(elf), .found.fd = -1 };
	const char *link = dwelf_elf_gnu_debuglink(elf, &search.checksum);
	const char *name = cw_text_basename(path);
	char *list = cw_format("%s:/usr/lib/debug", folders ? folders : ""), *rest = list;
	int home = (int)(name - path);
	char hex[129] = "";

	for (size_t i = 0; i < cw_cursor_left(&search.build_id) && 2 * i + 2 < sizeof(hex); i++)
		snprintf(hex + 2 * i, 3, "%02x", search.build_id.at[i]);
	if (link) {
		try_path(&search, cw_format("%.*s.debug/%s", home, path, link));
		if (strcmp(link, name) != 0)
			try_path(&search, cw_format("%.*s%s", home, path, link));
	}
	try_path(&search, cw_format("%s.debug", path));
	for (const char *folder; (folder = strtok_r(rest, ":", &rest));) {
		if (*hex)
			try_path(&search,
			         cw_format("%s/.build-id/%.2s/%s.debug", folder, hex, hex + 2));
		if (link) {
			try_path(&search, cw_format("%s/%.*s%s", folder, home, path, link));
			try_path(&search, cw_format("%s/%s", folder, link));
		}
		try_path(&search, cw_format("%s/%s.debug", folder, name));
	}
	free(list);
	return search.found;
}
