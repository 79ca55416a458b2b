/* Demangling, and the unwind tables of real libraries against libdw's reading of them. */
#include "unit.h"

#include <dlfcn.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/alloc.h"
#include "binary/demangle.h"
#include "binary/elf_file.h"
#include "unwind/rule.h"
#include "unwind/step.h"

struct library {
	struct cw_elf_file file;
	struct cw_eh_frame tables;
	GElf_Shdr text;
};

static void names_are_as_the_source_has_them(void **state)
{
	static const char *const pairs[][2] = {
		{ "main", "main" },
		{ "work.constprop.0.isra.0", "work" },
		{ "work.cold", "work" },
		{ "runtime.coldstart", "runtime.coldstart" },
		{ "memcpy@@GLIBC_2.14", "memcpy" },
		{ "_ZN1a1bEi.part.3", "a::b(int)" },
		{ "_Z3maxIdET_S0_S0_", "max<double>(double, double)" },
		{ "_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write" },
		{ "_RNvNtCs1234_7mycrate3foo3bar", "mycrate::foo::bar" },
		{ "__heat_solver_MOD_relax", "heat_solver::relax" },
		{ "_QMheat_solverPrelax", "heat_solver::relax" },
		{ "heat_solver_mp_relax_", "heat_solver::relax" },
		{ "__libc_start_main", "__libc_start_main" },
		{ "gmp_mp_limb", "gmp_mp_limb" },
		{ "_Znot_mangled", "_Znot_mangled" },
	};

	for (size_t i = 0; i < CW_COUNT(pairs); i++) {
		char *name = cw_demangle(pairs[i][0]);

		assert_string_equal(name, pairs[i][1]);
		free(name);
	}
}

/* A copy of the two sections, as far apart as they are in memory. */
static struct library open_libc(void)
{
	Dl_info libc;
	GElf_Shdr hdr, frames;

	assert_true(dladdr(dlsym(RTLD_NEXT, "getppid"), &libc));

	struct library library = { .file = cw_elf_open(open(libc.dli_fname, O_RDONLY)) };

	assert_non_null(cw_elf_section(library.file.elf, ".text", &library.text));
	assert_non_null(cw_elf_section(library.file.elf, ".eh_frame_hdr", &hdr));
	assert_non_null(cw_elf_section(library.file.elf, ".eh_frame", &frames));

	size_t size = frames.sh_addr + frames.sh_size - hdr.sh_addr;
	uint8_t *bytes = memcpy(cw_alloc(size, 1), (char *)libc.dli_fbase + hdr.sh_addr, size);

	library.tables = (struct cw_eh_frame){ bytes, bytes + size, bytes, hdr.sh_addr };
	return library;
}

static void close_library(struct library *library)
{
	free((void *)library->tables.low);
	cw_elf_close(&library->file);
}

static void assert_same_row(Dwarf_Frame *theirs, const struct cw_cfi_row *ours)
{
	Dwarf_Op scratch[3], *ops;
	size_t count;

	assert_int_equal(dwarf_frame_cfa(theirs, &ops, &count), 0);
	if (ours->cfa.kind == CW_RECOVER_REGISTER) {
		assert_int_equal(ops[0].number, ours->cfa.number);
		assert_int_equal(ops[0].number2, ours->cfa.offset);
	}
	for (int number = 0; number < CW_NR_REGISTERS; number++) {
		if (ours->registers[number].kind != CW_RECOVER_AT_OFFSET)
			continue;
		assert_int_equal(dwarf_frame_register(theirs, number, scratch, &ops, &count), 0);
		assert_int_equal(count > 1 ? ops[1].number : 0,
		                 (int64_t)ours->registers[number].offset);
	}
}

static void rows_agree_with_libdw(void **state)
{
	struct library libc = open_libc();
	Dwarf_CFI *cfi = dwarf_getcfi_elf(libc.file.elf);
	size_t nr_rows = 0, nr_general = 0;

	for (uint64_t pc = libc.text.sh_addr; pc < libc.text.sh_addr + libc.text.sh_size;
	     pc += 13) {
		struct cw_cfi_row row;
		Dwarf_Frame *theirs = NULL;
		bool found = cw_cfi_find_row(&libc.tables, pc, &row);

		assert_int_equal(found, !dwarf_cfi_addrframe(cfi, pc, &theirs));
		if (found) {
			assert_same_row(theirs, &row);
			nr_general += cw_rule_kind(cw_rule_of_row(&row, pc)) == CW_RULE_GENERAL;
			nr_rows++;
		}
		free(theirs);
	}
	assert_true(nr_rows > 10000 && nr_general < nr_rows / 100);
	dwarf_cfi_end(cfi);
	close_library(&libc);
}

static bool read_anything(struct cw_memory *memory, uint64_t address, uint64_t *word)
{
	*word = cw_hash_u64(address);
	return true;
}

static void damaged_tables_are_read_within_bounds(void **state)
{
	struct library libc = open_libc();
	struct cw_memory memory = { read_anything };
	size_t nr_found = 0, nr_lookups = 200000;

	for (size_t i = 0; i < nr_lookups; i++) {
		uint64_t pc = libc.text.sh_addr + random_below(libc.text.sh_size);
		struct cw_registers registers = { .known = (uint32_t)random_bits() };
		struct cw_cfi_row row;

		if (i % 40 == 0)
			mutate((uint8_t *)libc.tables.low + 64,
			       (size_t)(libc.tables.high - libc.tables.low) - 64);
		if (!cw_cfi_find_row(&libc.tables, pc, &row))
			continue;
		nr_found++;
		assert_int_equal(cw_rule_of_row(&row, pc) >> CW_RULE_BITS, 0);
		cw_unwind_step(&row, &registers, &memory);
	}
	assert_in_range(nr_found, 1000, nr_lookups - 1000);
	close_library(&libc);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(names_are_as_the_source_has_them),
		cmocka_unit_test(rows_agree_with_libdw),
		cmocka_unit_test(damaged_tables_are_read_within_bounds),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
