#include "binary/code.h"

#include <inttypes.h>

#include "base/text.h"
#include "binary/demangle.h"
#include "binary/symbol_table.h"

static void read_segments(struct cw_code *code)
{
	size_t count = 0, size = 0;
	const uint8_t *image = (const uint8_t *)elf_rawfile(code->file.elf, &size);
	GElf_Phdr header;

	elf_getphdrnum(code->file.elf, &count);
	for (int i = 0; image && i < (int)count && gelf_getphdr(code->file.elf, i, &header); i++) {
		if (header.p_type == PT_GNU_EH_FRAME)
			code->tables.hdr_address = header.p_vaddr;
		if (header.p_type != PT_LOAD || header.p_offset > size ||
		    header.p_filesz > size - header.p_offset)
			continue;
		if (header.p_vaddr > INT32_MAX ||
		    CW_MAX(header.p_filesz, header.p_memsz) > INT32_MAX - header.p_vaddr)
			code->obstacle = "it spans more than 2 GiB";
		cw_vec_push(
			&code->segments,
			(struct cw_code_segment){ header.p_vaddr, header.p_vaddr + header.p_filesz,
		                                  header.p_vaddr + header.p_memsz,
		                                  image + header.p_offset, header.p_flags & PF_X });
	}
	cw_vec_each(segment, &code->segments) {
		uint64_t hdr = code->tables.hdr_address;

		if (hdr && hdr >= segment->start && hdr < segment->end)
			code->tables = (struct cw_eh_frame){
				segment->bytes, segment->bytes + (segment->end - segment->start),
				segment->bytes + (hdr - segment->start), hdr
			};
	}
}

static const struct cw_code_segment *segment_at(const struct cw_code *code, uint64_t address)
{
	cw_vec_each(segment, &code->segments)
		if (address >= segment->start && address < segment->end)
			return segment;
	return NULL;
}

static bool is_executable(const struct cw_code *code, uint64_t address)
{
	const struct cw_code_segment *segment = segment_at(code, address);

	return segment && segment->is_executable;
}

static void read_relocations(struct cw_code *code, Elf_Scn *section, const GElf_Shdr *header)
{
	Elf *elf = code->file.elf;
	Elf_Scn *symbols = elf_getscn(elf, header->sh_link);
	Elf_Data *data = elf_getdata(section, NULL);
	GElf_Shdr symbols_header;
	GElf_Rela entry;

	for (int i = 0; data && gelf_getrela(data, i, &entry); i++) {
		int index = (int)GELF_R_SYM(entry.r_info);
		GElf_Sym symbol;

		if (is_executable(code, entry.r_offset))
			code->obstacle = "its code has relocations";
		if (!index && is_executable(code, (uint64_t)entry.r_addend))
			cw_vec_push(&code->pointers, (uint64_t)entry.r_addend);
		if (!index || !gelf_getshdr(symbols, &symbols_header) ||
		    !gelf_getsym(elf_getdata(symbols, NULL), index, &symbol))
			continue;

		const char *name = elf_strptr(elf, symbols_header.sh_link, symbol.st_name);

		if (name)
			cw_map_put(&code->imports, entry.r_offset, (uintptr_t)name);
	}
}

/* Where a fragment's name goes on from its function's; or NULL. */
static const char *fragment_suffix(const char *symbol)
{
	for (const char *dot = symbol; (dot = strchr(dot, '.')); dot++)
		if (!strcmp(dot, ".cold") || cw_text_starts_with(dot, ".cold.") ||
		    !strcmp(dot, ".eh") || cw_text_starts_with(dot, ".__part."))
			return dot;
	return NULL;
}

/* The symbols of one section, and between them what only the unwind tables know. */
static void list_functions(struct cw_code *code, const cw_symbol_table *symbols, uint64_t start,
                           uint64_t end)
{
	for (uint64_t at = start; at < end;) {
		size_t next = at ? cw_vec_count_up_to(symbols, start, at - 1) : 0;
		const struct cw_symbol_entry *symbol =
			next < symbols->count ? &symbols->items[next] : NULL;
		struct cw_code_function function = { .start = end };
		uint64_t unwound_start, unwound_end;
		bool is_unwound =
			cw_cfi_next_function(&code->tables, at, &unwound_start, &unwound_end);

		if (symbol && (!is_unwound || symbol->start <= unwound_start)) {
			function = (struct cw_code_function){ symbol->start,
				                              symbol->end,
				                              0,
				                              symbol->name,
				                              fragment_suffix(symbol->name),
				                              symbol->has_size ||
				                                      symbol->is_function };
			if (!symbol->has_size && is_unwound && unwound_start == symbol->start)
				function.end = unwound_end;
			else if (!symbol->has_size && is_unwound)
				function.end = CW_MIN(function.end, unwound_start);
			if (next + 1 < symbols->count)
				function.end = CW_MIN(function.end, symbol[1].start);
		} else if (is_unwound) {
			function = (struct cw_code_function){
				unwound_start,
				symbol ? CW_MIN(unwound_end, symbol->start) : unwound_end
			};
		}
		if (at > start)
			cw_vec_last(&code->functions)->limit = CW_MIN(function.start, end);
		if (function.start >= end)
			return;
		at = function.end = CW_MIN(CW_MAX(function.end, function.start + 1), end);
		function.is_certain = !function.symbol || symbol->has_size ||
		                      (is_unwound && unwound_start == function.start);
		function.limit = end;
		cw_vec_push(&code->functions, function);
	}
}

static int by_address(const void *left, const void *right)
{
	return CW_ORDER(((const struct cw_code_function *)left)->start,
	                ((const struct cw_code_function *)right)->start);
}

static void read_sections(struct cw_code *code, const cw_symbol_table *symbols)
{
	Elf *elf = code->file.elf;
	size_t names = 0;
	GElf_Shdr header;

	elf_getshdrstrndx(elf, &names);
	for (Elf_Scn *section = NULL;
	     (section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header);) {
		const char *name = elf_strptr(elf, names, header.sh_name);
		struct cw_cursor bytes = cw_code_bytes(code, header.sh_addr);

		if (header.sh_type == SHT_RELA && header.sh_flags & SHF_ALLOC)
			read_relocations(code, section, &header);
		else if (header.sh_flags & SHF_EXECINSTR && name && !strstr(name, "plt") &&
		         header.sh_size <= cw_cursor_left(&bytes))
			list_functions(code, symbols, header.sh_addr,
			               header.sh_addr + header.sh_size);
	}
	cw_vec_sort(&code->functions, by_address);
}

/* These runtimes find their frames' data by return address, so patching would break them. */
static const char *runtime_obstacle(Elf *elf, const cw_symbol_table *symbols)
{
	static const char *const marks[] = { "caml_start_program", "JVM_StartThread", "stg_gc_fun",
		                             "_ZN2v82V87DisposeEv", "__morestack" };
	static const char reason[] = "it has a runtime that walks its own stacks";

	if (cw_elf_section(elf, ".note.go.buildid", NULL) ||
	    cw_elf_section(elf, ".gopclntab", NULL))
		return reason;
	cw_vec_each(symbol, symbols)
		for (size_t i = 0; i < CW_COUNT(marks); i++)
			if (!strcmp(symbol->name, marks[i]))
				return reason;
	return NULL;
}

struct cw_code *cw_code_open(int fd, const char *path, const char *debug_folders)
{
	struct cw_code *code = cw_new(struct cw_code);
	cw_symbol_table symbols = { 0 };
	GElf_Ehdr header;

	code->path = cw_strdup(path);
	code->file = cw_elf_open(fd);
	code->debug_file.fd = -1;
	if (!gelf_getehdr(code->file.elf, &header) || header.e_machine != EM_X86_64) {
		cw_code_close(code);
		return NULL;
	}
	code->is_fixed = header.e_type == ET_EXEC;
	code->entry = cw_elf_section(code->file.elf, ".interp", NULL) ? header.e_entry : 0;
	read_segments(code);
	if (!cw_elf_section(code->file.elf, ".symtab", NULL))
		code->debug_file = cw_elf_open_debug_file(code->file.elf, path, debug_folders);
	cw_symbol_table_add(&symbols, code->file.elf);
	cw_symbol_table_add(&symbols, code->debug_file.elf);
	cw_symbol_table_finish(&symbols);
	read_sections(code, &symbols);
	if (!code->obstacle)
		code->obstacle = runtime_obstacle(code->file.elf, &symbols);
	if (!code->functions.count)
		code->obstacle = "it has no sections, or no functions";
	cw_vec_free(&symbols);
	return code;
}

void cw_code_close(struct cw_code *code)
{
	if (!code)
		return;
	cw_vec_free(&code->functions);
	cw_vec_free(&code->segments);
	cw_vec_free(&code->pointers);
	cw_map_free(&code->imports);
	cw_elf_close(&code->debug_file);
	cw_elf_close(&code->file);
	free(code->path);
	free(code);
}

struct cw_cursor cw_code_bytes(const struct cw_code *code, uint64_t address)
{
	const struct cw_code_segment *segment = segment_at(code, address);

	return segment ? cw_cursor_of(segment->bytes + (address - segment->start),
	                              segment->end - address)
	               : cw_cursor_of(NULL, 0);
}

const struct cw_code_function *cw_code_function_at(const struct cw_code *code, uint64_t address)
{
	size_t below = cw_vec_count_up_to(&code->functions, start, address);

	return below && address < code->functions.items[below - 1].end
	               ? &code->functions.items[below - 1]
	               : NULL;
}

char *cw_code_function_name(const struct cw_code *code, const struct cw_code_function *function)
{
	return function->symbol
	               ? cw_demangle(function->symbol)
	               : cw_format("%s+0x%" PRIx64, cw_text_basename(code->path), function->start);
}

bool cw_code_function_is_part(const struct cw_code_function *part,
                              const struct cw_code_function *whole)
{
	if (part == whole || !part->is_fragment || !whole->symbol)
		return part == whole;

	size_t length = (size_t)(fragment_suffix(part->symbol) - part->symbol);

	return !strncmp(part->symbol, whole->symbol, length) && !whole->symbol[length];
}

bool cw_code_decode(const struct cw_code *code, uint64_t start, uint64_t end, cw_instructions *out)
{
	struct cw_cursor in = cw_code_bytes(code, start);

	in = cw_read_slice(&in, end - start);
	for (out->count = 0; cw_cursor_left(&in); out->count++) {
		cw_vec_reserve(out, out->count + 1);
		if (!cw_instruction_decode(in.at, cw_cursor_left(&in), end - cw_cursor_left(&in),
		                           &out->items[out->count]))
			return false;
		in.at += out->items[out->count].size;
	}
	return !in.failed;
}

const char *cw_code_import_of(const struct cw_code *code, const struct cw_instruction *instruction)
{
	struct cw_instruction stub = *instruction;

	if (stub.flow == CW_FLOW_CALL || cw_instruction_jumps(&stub)) {
		uint64_t address = stub.target;

		if (cw_code_function_at(code, address))
			return NULL;
		do {
			struct cw_cursor in = cw_code_bytes(code, address);

			if (!cw_instruction_decode(in.at, cw_cursor_left(&in), address, &stub))
				return NULL;
			address += stub.size;
		} while (stub.is_entry_mark);
	}
	return stub.flow == CW_FLOW_INDIRECT_CALL || stub.flow == CW_FLOW_INDIRECT_JUMP
	               ? cw_map_get_pointer(&code->imports, stub.target)
	               : NULL;
}
