#include "binary/symbols.h"

#include <inttypes.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "binary/demangle.h"
#include "binary/elf_file.h"
#include "binary/symbol_table.h"
#include "unwind/cfi.h"

/* What must be left of a limit on memory once DWARF has been read. */
#define SPARE_BYTES (12u << 20)

struct cw_symbols {
	char *name;
	struct cw_elf_file file, debug_file;
	cw_symbol_table table;
	struct cw_debug_info *debug_info;
	bool lacks_room; /* for that */
	/* Even a stripped file says here where each function starts. */
	struct cw_eh_frame function_index;
};

static void read_function_index(struct cw_symbols *symbols)
{
	GElf_Shdr header;
	Elf_Data *data =
		elf_rawdata(cw_elf_section(symbols->file.elf, ".eh_frame_hdr", &header), NULL);

	if (data && data->d_buf)
		symbols->function_index =
			(struct cw_eh_frame){ .low = data->d_buf,
			                      .high = (uint8_t *)data->d_buf + data->d_size,
			                      .hdr = data->d_buf,
			                      .hdr_address = header.sh_addr };
}

/* libdw ends the process when it runs out of memory, and lines are not worth that. */
static struct cw_debug_info *open_debug_info(struct cw_symbols *symbols, Elf *elf)
{
	uint64_t size = 0;
	GElf_Shdr header;
	GElf_Chdr packed;

	if (!cw_elf_section(elf, ".debug_info", NULL))
		return cw_debug_info_open(elf);
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, &header) && !(header.sh_flags & SHF_ALLOC))
			size += header.sh_size +
			        (header.sh_flags & SHF_COMPRESSED && gelf_getchdr(section, &packed)
			                 ? packed.ch_size
			                 : 0);

	void *trial = mmap(NULL, 2 * size + SPARE_BYTES, PROT_READ | PROT_WRITE,
	                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (trial == MAP_FAILED) {
		symbols->lacks_room = true;
		return NULL;
	}
	munmap(trial, 2 * size + SPARE_BYTES);
	return cw_debug_info_open(elf);
}

struct cw_symbols *cw_symbols_open(int fd, const char *path, struct cw_cursor build_id,
                                   const char *debug_folders)
{
	struct cw_elf_file file = cw_elf_open(fd);
	struct cw_cursor found = cw_elf_build_id(file.elf);
	/* Without section headers there is no id to find, and no symbol either. */
	size_t size = cw_cursor_left(&found) ? cw_cursor_left(&build_id) : 0;

	if (!file.elf || (size && (size != cw_cursor_left(&found) ||
	                           memcmp(found.at, build_id.at, size) != 0))) {
		cw_elf_close(&file);
		return NULL;
	}

	struct cw_symbols *symbols = cw_new(struct cw_symbols);

	symbols->name = cw_strdup(cw_text_basename(path));
	symbols->file = file;
	symbols->debug_file.fd = -1;
	symbols->debug_info = open_debug_info(symbols, file.elf);
	if (!symbols->debug_info && !symbols->lacks_room) {
		symbols->debug_file = cw_elf_open_debug_file(file.elf, path, debug_folders);
		symbols->debug_info = open_debug_info(symbols, symbols->debug_file.elf);
	}
	cw_symbol_table_add(&symbols->table, file.elf);
	cw_symbol_table_add(&symbols->table, symbols->debug_file.elf);
	cw_symbol_table_finish(&symbols->table);
	read_function_index(symbols);
	return symbols;
}

bool cw_symbols_lack_room(const struct cw_symbols *symbols)
{
	return symbols->lacks_room;
}

static bool is_in_plt(const struct cw_symbols *symbols, uint64_t address)
{
	static const char *const names[] = { ".plt", ".plt.sec", ".plt.got" };
	GElf_Shdr header;

	for (size_t i = 0; i < CW_COUNT(names); i++)
		if (cw_elf_section(symbols->file.elf, names[i], &header) &&
		    address - header.sh_addr < header.sh_size)
			return true;
	return false;
}

bool cw_symbols_find(struct cw_symbols *symbols, uint64_t address, cw_source_frames *frames)
{
	const struct cw_symbol_entry *symbol = cw_symbol_table_find(&symbols->table, address);
	uint64_t start = cw_cfi_function_start(&symbols->function_index, address);

	if (symbols->debug_info)
		cw_debug_info_find(symbols->debug_info, address, frames);
	if (!frames->count)
		cw_vec_push(frames, (struct cw_source_frame){ 0 });

	struct cw_source_frame *outer = cw_vec_last(frames);

	if (symbol && (symbol->has_size || symbol->start >= start)) {
		free(outer->function);
		outer->function = cw_demangle(symbol->name);
	}
	if (!outer->function && is_in_plt(symbols, address))
		outer->function = cw_strdup("[plt]");

	bool has_name = outer->function;

	cw_vec_each(frame, frames)
		if (!frame->function)
			frame->function =
				cw_format("%s+0x%" PRIx64, symbols->name, start ? start : address);
	return has_name;
}

void cw_symbols_close(struct cw_symbols *symbols)
{
	if (!symbols)
		return;
	cw_debug_info_close(symbols->debug_info);
	cw_vec_free(&symbols->table);
	cw_elf_close(&symbols->debug_file);
	cw_elf_close(&symbols->file);
	free(symbols->name);
	free(symbols);
}

int cw_symbols_vdso_file(void)
{
	const Elf64_Ehdr *image = (const void *)getauxval(AT_SYSINFO_EHDR);
	int fd = image ? memfd_create("vdso", MFD_CLOEXEC) : -1;

	/* The section headers come last. */
	if (fd >= 0 &&
	    cw_file_write(fd, image, image->e_shoff + image->e_shnum * sizeof(Elf64_Shdr))) {
		close(fd);
		return -1;
	}
	return fd;
}
