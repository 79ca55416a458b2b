#include "sources/openmp/binder.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>

#include "format/openmp.h"
#include "runtime/stream.h"
#include "runtime/values.h"
#include "sources/openmp/gomp.h"
#include "sources/openmp/imports.h"
#include "sources/openmp/runtimes.h"
#include "sources/openmp/stubs.h"
#include "sources/openmp/tool.h"

/* llvm::sys::DynamicLibrary::getPermanentLibrary(), with any kind of string. */
#define LLVM_OPEN_LIBRARY "_ZN4llvm3sys14DynamicLibrary19getPermanentLibrary"

/* The loader's lock keeps other threads out. */
static bool is_binding_late;

static bool starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

static void report_loss(void)
{
	cw_report_problem(true,
	                  "some OpenMP events are missing: a library's calls of libgomp could "
	                  "not be wrapped. Try again with LD_BIND_NOW=1 or --libomp");
}

/* Where the loader would bind a call that it has not yet; NULL if that is not certain. */
static void *find_lazy_target(const struct link_map *map, const char *name)
{
	void *global = dlsym(RTLD_DEFAULT, name), *needed = NULL;
	const struct cw_omp_runtime *first = cw_omp_runtime_at((uintptr_t)global);

	if (!global)
		dlerror();
	for (struct cw_omp_runtime *runtime = NULL; (runtime = cw_omp_runtime_next(runtime));)
		if (runtime != first && cw_imports_need(map, runtime->map))
			needed = cw_omp_symbol(runtime->map, name);
	if (!global || !needed || !is_binding_late)
		return global ? global : needed;
	/* With RTLD_DEEPBIND its own would come first, and nothing tells whether that was given. */
	if (first && first->kind == CW_OMP_GOMP)
		report_loss();
	return NULL;
}

/* It has no version to ask for, but each release adds one to its symbols. */
static void announce_gomp(struct cw_omp_runtime *runtime)
{
	static const char versions[][12] = { "GOMP_6.0.1", "GOMP_6.0",   "GOMP_5.1.3", "GOMP_5.1.2",
		                             "GOMP_5.1.1", "GOMP_5.1",   "GOMP_5.0.1", "GOMP_5.0",
		                             "GOMP_4.5",   "GOMP_4.0.1", "GOMP_4.0",   "GOMP_1.0" };
	char text[64];
	size_t i = 0;

	while (i + 1 < CW_COUNT(versions) && !cw_omp_symbol(runtime->map, versions[i]))
		i++;
	stpcpy(stpcpy(text, "GNU libgomp, interface "), versions[i]);
	cw_values_fact(CW_OPENMP_RUNTIME_FACT, text);
	runtime->is_announced = true;
}

static void *wrap_gomp(struct cw_omp_runtime *runtime, const char *name, void *real)
{
	struct cw_omp_binding binding = { cw_gomp_wrapper(name), real,
		                          cw_omp_symbol(runtime->map, "omp_get_thread_num"),
		                          cw_omp_symbol(runtime->map, "omp_get_num_threads") };

	/* Another tool's wrappers have only the entry points. */
	if (!binding.target || !binding.thread_number || !binding.team_size)
		return NULL;
	if (!runtime->is_announced)
		announce_gomp(runtime);

	void *stub = cw_omp_stub(&binding);

	if (!stub)
		report_loss();
	return stub;
}

/* OMPT does the tracing. The stub only notes where the call came from. */
static void *watch_ompt(const char *name, void *real)
{
	struct cw_omp_binding binding = { real, real };

	if (starts_with(name, "__kmpc_fork"))
		binding.body = CW_OMP_CLANG_BODY;
	else if (starts_with(name, "GOMP_teams_reg") || starts_with(name, "GOMP_taskloop") ||
	         !strcmp(name, "GOMP_task") ||
	         (starts_with(name, "GOMP_parallel") && !strstr(name, "_end")))
		binding.body = CW_OMP_GCC_BODY;
	else if (!starts_with(name, "__kmpc_taskloop"))
		return NULL;
	return cw_omp_stub(&binding);
}

static bool is_entry_point(const char *name)
{
	if (*name == '_')
		return starts_with(name, "__kmpc_fork") || starts_with(name, "__kmpc_taskloop");
	return (*name == 'G' || *name == 'o') && cw_gomp_wrapper(name);
}

static void *bind_entry_point(const struct link_map *map, const char *name, void *bound)
{
	void *real = bound ? bound : find_lazy_target(map, name);
	struct cw_omp_runtime *runtime = cw_omp_runtime_at((uintptr_t)real);

	if (!runtime)
		return NULL;
	return runtime->kind == CW_OMP_GOMP ? wrap_gomp(runtime, name, real)
	                                    : watch_ompt(name, real);
}

static struct cw_omp_runtime *first_with_ompt(void)
{
	struct cw_omp_runtime *runtime = cw_omp_runtime_next(NULL);

	while (runtime && runtime->kind != CW_OMP_OMPT)
		runtime = cw_omp_runtime_next(runtime);
	return runtime;
}

/*
 * LLVM's offload library reports nothing unless it can open "libomp.so", a link that is often
 * outside the loader's path. It is given the library that is loaded.
 */
static void *open_for_offload(const char *name, void *error)
{
	void *(*real)(const char *, void *) = cw_omp_call.binding->real;
	const struct cw_omp_runtime *host =
		name && !strcmp(name, "libomp.so") ? first_with_ompt() : NULL;

	return real(host && !cw_ompt_may_have_rival() ? host->map->l_name : name, error);
}

/* Idle under --libomp, libgomp would still bind the first thread, and so all, to one place. */
static int set_affinity_for_gomp(pthread_t thread, size_t size, const cpu_set_t *set)
{
	__typeof__(pthread_setaffinity_np) *real = cw_omp_call.binding->real;

	return getenv(CW_OPENMP_SWAP_VARIABLE) ? 0 : real(thread, size, set);
}

static bool is_runtime_import(const char *name)
{
	return !strcmp(name, "ompt_start_tool") || !strcmp(name, "pthread_setaffinity_np") ||
	       starts_with(name, LLVM_OPEN_LIBRARY);
}

static void *bind_runtime_import(const struct link_map *map, const char *name, void *bound)
{
	struct cw_omp_binding binding = { .real = NULL };

	/* Even where the program defines it, so that we learn who gets the events. */
	if (!strcmp(name, "ompt_start_tool"))
		return ompt_start_tool;
	if (starts_with(name, LLVM_OPEN_LIBRARY))
		binding.target = open_for_offload;
	else if (!cw_omp_symbol(map, "__kmpc_fork_call") && first_with_ompt())
		binding.target = set_affinity_for_gomp;
	if (binding.target && !(binding.real = bound ? bound : dlsym(RTLD_DEFAULT, name)))
		dlerror();
	return binding.real ? cw_omp_stub(&binding) : NULL;
}

void cw_omp_bind(const struct link_map *map, bool is_late)
{
	struct cw_omp_runtime *runtime = cw_omp_runtime_next(NULL);

	while (runtime && runtime->map != map)
		runtime = cw_omp_runtime_next(runtime);
	is_binding_late = is_late;
	if (runtime)
		cw_imports_rebind(map, is_runtime_import, bind_runtime_import);
	else if (!cw_imports_rebind(map, is_entry_point, bind_entry_point))
		report_loss();
}
