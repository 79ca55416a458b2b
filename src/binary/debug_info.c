#include "binary/debug_info.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "base/text.h"
#include "binary/demangle.h"
#include "binary/elf_file.h"

#define MAX_SCOPE_DEPTH 256u

struct range;
typedef CW_VEC(struct range) range_vec;

struct range {
	uint64_t start, end;
	Dwarf_Die die;
	size_t unit;
};

struct unit {
	Dwarf_Die die;  /* has the line table */
	Dwarf_Die tree; /* has the functions: another, with split DWARF */
	bool is_indexed;
	range_vec functions;
};

struct cw_debug_info {
	Dwarf *dwarf;
	CW_VEC(struct unit) units;
	/* Our own index, since clang writes no .debug_aranges and libdw needs that. */
	range_vec unit_ranges;
};

static void add_ranges(range_vec *ranges, Dwarf_Die *die, size_t unit)
{
	Dwarf_Addr base, start, end;

	/* The linker leaves what it discarded at address 0. */
	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
		if (start > 1 && start < end)
			cw_vec_push(ranges, (struct range){ start, end, *die, unit });
}

static int compare_ranges(const void *left, const void *right)
{
	return CW_ORDER(((const struct range *)left)->start, ((const struct range *)right)->start);
}

static struct range *find_range(const range_vec *ranges, uint64_t address)
{
	size_t below = cw_vec_count_up_to(ranges, start, address);

	return below && address < ranges->items[below - 1].end ? &ranges->items[below - 1] : NULL;
}

/* libdw would read on past the end of the last one. It must have unpacked the sections. */
static bool has_open_ended_strings(Elf *elf)
{
	static const char *const names[] = { ".debug_str", ".debug_line_str", ".zdebug_str",
		                             ".zdebug_line_str" };

	for (size_t i = 0; i < CW_COUNT(names); i++) {
		const Elf_Data *data = elf_getdata(cw_elf_section(elf, names[i], NULL), NULL);

		if (data && data->d_buf && data->d_size &&
		    ((const char *)data->d_buf)[data->d_size - 1])
			return true;
	}
	return false;
}

struct cw_debug_info *cw_debug_info_open(Elf *elf)
{
	Dwarf *dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
	struct unit unit = { 0 };
	uint8_t type;

	if (!dwarf || has_open_ended_strings(elf)) {
		dwarf_end(dwarf);
		return NULL;
	}

	struct cw_debug_info *info = cw_new(struct cw_debug_info);

	info->dwarf = dwarf;
	for (Dwarf_CU *at = NULL; !dwarf_get_units(dwarf, at, &at, NULL, &type, &unit.die, NULL);) {
		if (type != DW_UT_compile && type != DW_UT_skeleton)
			continue;
		add_ranges(&info->unit_ranges, &unit.die, info->units.count);
		cw_vec_push(&info->units, unit);
	}
	cw_vec_sort(&info->unit_ranges, compare_ranges);
	return info;
}

static void index_functions(struct unit *unit, Dwarf_Die *parent, unsigned depth)
{
	Dwarf_Die child;

	if (depth > MAX_SCOPE_DEPTH || dwarf_child(parent, &child))
		return;
	do {
		int tag = dwarf_tag(&child);

		if (tag == DW_TAG_subprogram)
			add_ranges(&unit->functions, &child, 0);
		if (tag == DW_TAG_subprogram || tag == DW_TAG_namespace || tag == DW_TAG_module ||
		    tag == DW_TAG_class_type || tag == DW_TAG_structure_type ||
		    tag == DW_TAG_union_type || tag == DW_TAG_lexical_block)
			index_functions(unit, &child, depth + 1);
	} while (!dwarf_siblingof(&child, &child));
}

static void index_unit(struct unit *unit)
{
	uint8_t type = 0;

	unit->is_indexed = true;
	if (dwarf_cu_info(unit->die.cu, NULL, &type, NULL, &unit->tree, NULL, NULL, NULL) ||
	    type != DW_UT_skeleton || !unit->tree.addr)
		unit->tree = unit->die;
	index_functions(unit, &unit->tree, 0);
	cw_vec_sort(&unit->functions, compare_ranges);
}

/* Finds the inlined call directly inside `scope` that covers the address. */
static bool find_inlined(Dwarf_Die *scope, uint64_t address, Dwarf_Die *found, unsigned depth)
{
	Dwarf_Die child;

	if (depth > MAX_SCOPE_DEPTH || dwarf_child(scope, &child))
		return false;
	do {
		int tag = dwarf_tag(&child);

		if (tag == DW_TAG_inlined_subroutine && dwarf_haspc(&child, address) > 0) {
			*found = child;
			return true;
		}
		/* A block need not state its addresses. */
		if (tag == DW_TAG_lexical_block && find_inlined(&child, address, found, depth + 1))
			return true;
	} while (!dwarf_siblingof(&child, &child));
	return false;
}

static const char *text_attribute(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static Dwarf_Word number_attribute(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number = 0;

	dwarf_formudata(dwarf_attr(die, name, &attribute), &number);
	return number;
}

static bool follow(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;

	return dwarf_formref_die(dwarf_attr_integrate(die, name, &attribute), die);
}

/* GCC gives most lambdas no linkage name, and only the type of `this` says where one is. */
static char *lambda_name(Dwarf_Die die)
{
	int line;

	if (!dwarf_hasattr_integrate(&die, DW_AT_artificial) || !follow(&die, DW_AT_object_pointer))
		return NULL;
	for (unsigned depth = 0; dwarf_tag(&die) != DW_TAG_structure_type; depth++)
		if (depth == MAX_SCOPE_DEPTH || !follow(&die, DW_AT_type))
			return NULL;

	const char *file = dwarf_decl_file(&die);

	if (!file || dwarf_decl_line(&die, &line))
		return NULL;
	return cw_format("{lambda at %s:%d}::operator()", cw_text_basename(file), line);
}

static char *function_name(Dwarf_Die *die)
{
	const char *name = text_attribute(die, DW_AT_linkage_name);

	if (!name)
		name = text_attribute(die, DW_AT_MIPS_linkage_name);
	/* In C that is an assembler alias, which says less than the name. */
	if (!name || name[0] != '_' || !strchr("ZRD", name[1]))
		name = text_attribute(die, DW_AT_name);

	char *lambda = name && cw_text_starts_with(name, "operator()") ? lambda_name(*die) : NULL;

	return lambda ? lambda : name ? cw_demangle(name) : NULL;
}

char *cw_debug_info_path(Dwarf_Die *unit, const char *file)
{
	const char *folder = text_attribute(unit, DW_AT_comp_dir);

	if (!file)
		return NULL;
	return *file != '/' && folder && *folder == '/' ? cw_format("%s/%s", folder, file)
	                                                : cw_strdup(file);
}

static const char *call_file(struct unit *unit, Dwarf_Die *call)
{
	Dwarf_Files *files;
	size_t count;

	if (dwarf_getsrcfiles(&unit->tree, &files, &count))
		return NULL;
	return dwarf_filesrc(files, number_attribute(call, DW_AT_call_file), NULL, NULL);
}

void cw_debug_info_find(struct cw_debug_info *info, uint64_t address, cw_source_frames *frames)
{
	const struct range *unit_range = find_range(&info->unit_ranges, address);

	if (!unit_range)
		return;

	struct unit *unit = &info->units.items[unit_range->unit];
	Dwarf_Line *row = dwarf_getsrc_die(&unit->die, address);
	const char *file = row ? dwarf_linesrc(row, NULL, NULL) : NULL;
	Dwarf_Die scopes[MAX_SCOPE_DEPTH];
	size_t depth = 0;
	int line = 0;

	if (row)
		dwarf_lineno(row, &line);
	if (!unit->is_indexed)
		index_unit(unit);

	const struct range *function = find_range(&unit->functions, address);

	if (!function) {
		cw_vec_push(frames,
		            (struct cw_source_frame){ NULL, cw_debug_info_path(&unit->die, file),
		                                      (uint32_t)line });
		return;
	}
	scopes[depth++] = function->die;
	while (depth < MAX_SCOPE_DEPTH &&
	       find_inlined(&scopes[depth - 1], address, &scopes[depth], 0))
		depth++;
	while (depth--) {
		cw_vec_push(frames, (struct cw_source_frame){ function_name(&scopes[depth]),
		                                              cw_debug_info_path(&unit->die, file),
		                                              (uint32_t)line });
		file = depth ? call_file(unit, &scopes[depth]) : NULL;
		line = (int)number_attribute(&scopes[depth], DW_AT_call_line);
	}
}

Dwarf_Die *cw_debug_info_unit(struct cw_debug_info *info, uint64_t address, Dwarf_Die **function)
{
	const struct range *unit_range = find_range(&info->unit_ranges, address);
	struct unit *unit = unit_range ? &info->units.items[unit_range->unit] : NULL;

	if (unit && !unit->is_indexed)
		index_unit(unit);

	struct range *range = unit ? find_range(&unit->functions, address) : NULL;

	*function = range ? &range->die : NULL;
	return unit ? &unit->die : NULL;
}

void cw_debug_info_close(struct cw_debug_info *info)
{
	if (!info)
		return;
	cw_vec_each(unit, &info->units)
		cw_vec_free(&unit->functions);
	cw_vec_free(&info->units);
	cw_vec_free(&info->unit_ranges);
	dwarf_end(info->dwarf);
	free(info);
}

void cw_source_frames_clear(cw_source_frames *frames)
{
	cw_vec_each(frame, frames) {
		free(frame->function);
		free(frame->file);
	}
	frames->count = 0;
}
