#include "sources/mpi/mpi_source.h"

#include <unistd.h>

#include "format/job.h"
#include "runtime/exports.h"
#include "runtime/loaded_elf.h"

#include "runtime/stream.h"
#include "sources/mpi/messages.h"

#include "sources/mpi/wrappers.h"

static char **first_environment;

static bool exports(const struct link_map *map, const char *name)
{
	return cw_loaded_elf_symbol(map, name).start;
}

/* Under both names, so that a tool which uses the PMPI interface itself stays in front of us. */
static uint64_t find_wrapper(const char *name, uint64_t real)
{
	name += *name == 'P';
	if (strncmp(name, "MPI_", strlen("MPI_")) != 0)
		return 0;
	return cw_mpi_wrapper_for(name + strlen("MPI_"), real);
}

static void trace_library(const struct link_map *map, struct cw_address_range code)
{
	bool has_all = true;

	cw_mpi = (struct cw_mpi_library){ cw_mpi_abi_of(exports(map, CW_MPICH_MARK)), code };
#define FIND_QUERY(name, parameters) \
	has_all &= !!(               \
		cw_mpi.name =        \
			(__typeof__(cw_mpi.name))cw_loaded_elf_symbol(map, "PMPI_" #name).start);
	CW_MPI_QUERIES(FIND_QUERY)
	cw_mpi.Comm_f2c = (cw_mpi_word(*)(int))cw_loaded_elf_symbol(map, "PMPI_Comm_f2c").start;
	cw_mpi.Type_f2c = (cw_mpi_word(*)(int))cw_loaded_elf_symbol(map, "PMPI_Type_f2c").start;
	if (!has_all)
		cw_report_problem(true, "MPI calls are missing: the library is older than MPI 3");
	else if (!cw_mpi_wrappers_reset())
		cw_report_problem(true, "MPI calls are missing: there was no memory to trace them");
	else if (!cw_exports_redirect(map, find_wrapper))
		cw_report_problem(true, "MPI calls are missing: this system does not let a "
		                        "library's tables be changed in memory");
}

static void find_library(void)
{
	const struct link_map *found = NULL;
	struct cw_address_range code = { 0 };
	bool has_unknown = false;

	for (const struct link_map *map = _r_debug.r_map; map; map = map->l_next) {
		uint64_t init = cw_loaded_elf_symbol(map, "PMPI_Init").start;
		struct cw_record_module module;

		if (!init || !cw_loaded_elf_describe(map, &module))
			continue;
		/* It leads to our wrapper. */
		if (init < module.start || init >= module.end)
			return;
		if (module.is_executable ||
		    !(exports(map, CW_OPEN_MPI_MARK) || exports(map, CW_MPICH_MARK))) {
			has_unknown = true;
		} else if (!found) {
			found = map;
			code = (struct cw_address_range){ module.start, module.end };
		}
	}
	if (found)
		trace_library(found, code);
	else if (has_unknown)
		cw_report_problem(true, "MPI calls are missing: only a shared library with the "
		                        "interface of Open MPI or of MPICH can be traced");
}

/* By hand, since a sanitizer may stand in for libc, and is not ready this early. */
static void tell_size(int32_t size)
{
	char text[16] = "", *digit = text + sizeof(text) - 1;

	for (; size; size /= 10)
		*--digit = (char)('0' + size % 10);
	cw_values_fact(CW_FACT_JOB_SIZE, digit);
}

/* Runs before the runtime's own constructor, when libc has not set `environ` yet. */
__attribute__((constructor(101))) static void keep_environment(int argc, char **argv, char **envp)
{
	first_environment = envp;
}

static void start(void)
{
	struct cw_job job = cw_job_find_in(environ ? environ : first_environment);

	cw_span_api.set_rank(job.rank);
	if (job.size)
		tell_size(job.size);
	if (!cw_runtime.is_forked && !cw_settings()->no_mpi)
		find_library();
}

static void library_starts(const struct link_map *map, bool is_late)
{
	if (is_late && !cw_settings()->no_mpi && exports(map, "PMPI_Init"))
		find_library();
}

const struct cw_source cw_mpi_source = { .start = start,
	                                 .library_starts = library_starts,
	                                 .thread_stop = cw_mpi_requests_end_thread };
