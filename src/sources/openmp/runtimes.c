#include "sources/openmp/runtimes.h"

#include "runtime/loaded_elf.h"
#include "runtime/stream.h"

#define MAX_RUNTIMES 32u

/* The linker's. */
extern const char own_start[] __asm__("__ehdr_start") __attribute__((visibility("hidden")));
extern const char own_end[] __asm__("_etext") __attribute__((visibility("hidden")));

static struct cw_omp_runtime runtimes[MAX_RUNTIMES];
static _Atomic size_t nr_runtimes;

void *cw_omp_symbol(const struct link_map *map, const char *name)
{
	return (void *)cw_loaded_elf_symbol(map, name).start;
}

struct cw_omp_runtime *cw_omp_runtime_add(const struct link_map *map)
{
	struct cw_omp_runtime runtime = { .map = map };
	struct cw_record_module module;
	size_t index = 0;

	if (cw_omp_symbol(map, "__kmpc_fork_call"))
		runtime.kind = CW_OMP_OMPT;
	else if (cw_omp_symbol(map, "__tgt_register_lib"))
		runtime.kind = CW_OMP_OFFLOAD;
	else if (!cw_omp_symbol(map, "GOMP_parallel_start"))
		return NULL;
	if (!cw_loaded_elf_describe(map, &module) || module.is_executable)
		return NULL;
	runtime.code = (struct cw_address_range){ module.start, module.end };
	cw_omp_runtimes_forget(runtime.code);
	while (index < nr_runtimes && runtimes[index].code.end)
		index++;
	if (index == MAX_RUNTIMES) {
		cw_report_problem(true, "some OpenMP events are missing: a process has loaded more "
		                        "than 32 OpenMP runtimes");
		return NULL;
	}
	runtimes[index] = runtime;
	nr_runtimes = CW_MAX(nr_runtimes, index + 1);
	return &runtimes[index];
}

static bool is_loaded(const struct link_map *wanted)
{
	const struct link_map *map = _r_debug.r_map;

	while (map && map != wanted)
		map = map->l_next;
	return map;
}

struct cw_omp_runtime *cw_omp_runtime_next(struct cw_omp_runtime *runtime)
{
	for (runtime = runtime ? runtime + 1 : runtimes; runtime < runtimes + nr_runtimes;
	     runtime++)
		if (runtime->code.end && is_loaded(runtime->map))
			return runtime;
	return NULL;
}

struct cw_omp_runtime *cw_omp_runtime_at(uint64_t address)
{
	for (size_t i = 0; i < nr_runtimes; i++)
		if (address >= runtimes[i].code.start && address < runtimes[i].code.end)
			return &runtimes[i];
	return NULL;
}

void cw_omp_runtimes_forget(struct cw_address_range code)
{
	for (size_t i = 0; i < nr_runtimes; i++)
		if (runtimes[i].code.start < code.end && code.start < runtimes[i].code.end)
			runtimes[i].code.end = 0;
}

bool cw_omp_is_in_runtime(uint64_t address)
{
	return (address >= (uintptr_t)own_start && address < (uintptr_t)own_end) ||
	       cw_omp_runtime_at(address);
}
