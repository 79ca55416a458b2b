#include "analysis/stack_traits.h"

#include "base/text.h"

struct mark {
	const char *prefix;
	uint16_t traits;
};

/* The libraries through which other code waits or spins. It is none of the stacks' traits. */
#define PASSES_THROUGH (1u << 15)
#define LEAF_TRAITS (CW_IN_KERNEL | CW_SPINS | CW_IS_NOT_CODE)

static const struct mark modules[] = {
	{ "libgomp", CW_IN_OPENMP | CW_SPINS },
	{ "libomp.", CW_IN_OPENMP | CW_SPINS },
	{ "libomp-", CW_IN_OPENMP | CW_SPINS },
	{ "libiomp", CW_IN_OPENMP | CW_SPINS },
	{ "libmpi.", CW_IN_MPI },
	{ "libmpich", CW_IN_MPI },
	{ "libopen-pal", CW_IN_MPI },
	{ "libpmix", CW_IN_MPI },
	{ "libcuda.", CW_IN_GPU_RUNTIME },
	{ "libcudart", CW_IN_GPU_RUNTIME },
	{ "libcupti", CW_IN_GPU_RUNTIME },
	{ "libamdhip64", CW_IN_GPU_RUNTIME },
	{ "libhsa-runtime", CW_IN_GPU_RUNTIME },
	{ "libnvidia-", CW_IN_GPU_RUNTIME },
	{ "libOpenCL", CW_IN_GPU_RUNTIME },
	{ "libpocl", CW_IN_GPU_RUNTIME },
	{ "libc.so", PASSES_THROUGH },
	{ "libpthread", PASSES_THROUGH },
	{ "libcauseway-", PASSES_THROUGH },
	{ "linux-vdso", PASSES_THROUGH },
};

/* Without leading underscores, of which glibc's names have up to three. */
static const struct mark functions[] = {
	{ "pthread_mutex_", CW_IN_LOCK },
	{ "pthread_rwlock_", CW_IN_LOCK },
	{ "lll_lock_wait", CW_IN_LOCK },
	{ "lll_lock_wake", CW_IN_LOCK },
	{ "std::sys::sync::mutex::", CW_IN_LOCK },
	{ "std::sys::sync::rwlock::", CW_IN_LOCK },
	{ "std::sys::unix::locks::futex_mutex", CW_IN_LOCK },
	{ "pthread_join", CW_IN_JOIN },
	{ "pthread_clockjoin", CW_IN_JOIN },
	{ "std::thread::join", CW_IN_JOIN },
	{ "Thread.join", CW_IN_JOIN },
	{ "wait4", CW_IN_JOIN },
	{ "waitpid", CW_IN_JOIN },
	{ "waitid", CW_IN_JOIN },
	{ "sigsuspend", CW_IN_JOIN },
	{ "blas_thread_server", CW_SPINS },
	{ "find_and_load", CW_IN_IMPORT },
};

static uint16_t traits_by_prefix(const struct mark *marks, size_t count, const char *text)
{
	for (const struct mark *mark = marks; mark < marks + count; mark++)
		if (*text == *mark->prefix && cw_text_starts_with(text, mark->prefix))
			return mark->traits;
	return 0;
}

static bool is_loader(const char *function, const char *file)
{
	return cw_text_ends_with(function, "__next__") &&
	       (cw_text_ends_with(file, "/utils/data/dataloader.py") ||
	        cw_text_ends_with(file, "/data/ops/iterator_ops.py"));
}

static uint16_t traits_of_function(const struct cw_trace *trace, const struct cw_function *function)
{
	const char *path = trace->modules.items[function->module].path;
	const char *name = function->name + strspn(function->name, "_");

	if (function->marker == CW_MARKER_KERNEL)
		return CW_IN_KERNEL | PASSES_THROUGH;
	if (function->marker)
		return function->marker >= CW_MARKER_STARTUP ? CW_IS_NOT_CODE : 0;
	if (cw_text_starts_with(name, "GI_"))
		name += strlen("GI") + strspn(name + strlen("GI"), "_");
	return traits_by_prefix(modules, CW_COUNT(modules), cw_text_basename(path)) |
	       traits_by_prefix(functions, CW_COUNT(functions), name) |
	       (is_loader(function->name, path) ? CW_IN_LOADER : 0);
}

uint16_t *cw_stack_traits(const struct cw_trace *trace)
{
	uint16_t *of_functions = cw_alloc(trace->functions.count, sizeof(*of_functions));
	uint16_t *traits = cw_alloc(trace->stacks.count, sizeof(*traits));

	for (size_t id = 1; id < trace->functions.count; id++)
		of_functions[id] = traits_of_function(trace, &trace->functions.items[id]);
	for (uint32_t id = 1; id < trace->stacks.count; id++) {
		const struct cw_location *location = cw_stack_location(trace, id);
		unsigned above = traits[trace->stacks.items[id].parent], own = 0;

		for (uint32_t i = 0; i < location->nr_frames; i++)
			own |= of_functions[trace->frames.items[location->first_frame + i]
			                            .function];
		above &= ~LEAF_TRAITS | (own & PASSES_THROUGH ? CW_SPINS : 0);
		traits[id] = (uint16_t)((above | own) & ~PASSES_THROUGH);
	}
	free(of_functions);
	return traits;
}

static bool is_installed(const char *path)
{
	static const char *const starts[] = { "/usr/lib",       "/lib/",   "/lib64/",
		                              "/usr/include/",  "/rustc/", "<frozen ",
		                              "/usr/local/cuda" };
	static const char *const parts[] = { "-packages/", "/lib/python3", "/include/c++/",
		                             "/libcauseway-", "linux-vdso" };

	for (size_t i = 0; i < CW_COUNT(starts); i++)
		if (cw_text_starts_with(path, starts[i]))
			return true;
	for (size_t i = 0; i < CW_COUNT(parts); i++)
		if (strstr(path, parts[i]))
			return true;
	return false;
}

static bool is_own(const struct cw_trace *trace, const struct cw_frame *frame)
{
	const struct cw_function *function = &trace->functions.items[frame->function];
	const char *module = trace->modules.items[function->module].path;

	return function->module && !function->lacks_symbol && !is_installed(module) &&
	       !is_installed(frame->file) && strcmp(function->name, "_start") != 0 &&
	       !cw_text_starts_with(cw_text_basename(module), "libpython") &&
	       !cw_text_starts_with(function->name, "Py_");
}

uint32_t cw_own_frame(struct cw_callers *callers, uint32_t leaf)
{
	const struct cw_trace *trace = callers->trace;

	leaf = cw_caller_stack(callers, leaf);
	for (uint32_t stack = leaf; stack; stack = trace->stacks.items[stack].parent) {
		const struct cw_location *location = cw_stack_location(trace, stack);
		const struct cw_frame *frames = &trace->frames.items[location->first_frame];

		/* A helper that was inlined from a header says less than the place of its call. */
		for (uint32_t i = 0; i < location->nr_frames; i++)
			if (is_own(trace, &frames[i]) &&
			    (frames[i].file == frames[location->nr_frames - 1].file ||
			     !is_own(trace, &frames[location->nr_frames - 1])))
				return location->first_frame + i;
	}
	return cw_caller_frame(callers, cw_python_caller_stack(trace, leaf));
}

struct cw_map_slot cw_heaviest_entry(const struct cw_map *map)
{
	struct cw_map_slot best = { 0 };
	const struct cw_map_slot *slot;

	for (size_t position = 0; (slot = cw_map_next(map, &position));)
		if (slot->value > best.value || (slot->value == best.value && slot->key < best.key))
			best = *slot;
	return best;
}

struct cw_heaviest cw_heaviest_frame(const struct cw_trace *trace, const struct cw_map *frames)
{
	struct cw_map by_function = { 0 }, by_line = { 0 };
	struct cw_heaviest heaviest = { 0 };
	const struct cw_map_slot *slot;

	for (size_t position = 0; (slot = cw_map_next(frames, &position));) {
		const struct cw_frame *frame = &trace->frames.items[slot->key];

		heaviest.total += slot->value;
		if (!slot->key)
			continue;
		cw_map_add(&by_function, frame->function, slot->value);
		cw_map_add(&by_line, cw_map_key(frame->function, frame->line), slot->value);
	}

	struct cw_map_slot function = cw_heaviest_entry(&by_function);
	uint64_t most = 0;

	for (size_t position = 0; (slot = cw_map_next(frames, &position));) {
		const struct cw_frame *frame = &trace->frames.items[slot->key];
		uint64_t weight = cw_map_get(&by_line, cw_map_key(frame->function, frame->line));

		if (frame->function == function.key &&
		    (weight > most || (weight == most && slot->key < heaviest.frame))) {
			most = weight;
			heaviest.frame = (uint32_t)slot->key;
		}
	}
	heaviest.weight = function.value;
	cw_map_free(&by_function);
	cw_map_free(&by_line);
	return heaviest;
}

struct cw_heaviest cw_heaviest_own_frame(struct cw_callers *callers, const struct cw_map *stacks)
{
	struct cw_map frames = { 0 };
	const struct cw_map_slot *slot;

	for (size_t position = 0; (slot = cw_map_next(stacks, &position));)
		cw_map_add(&frames, cw_own_frame(callers, (uint32_t)slot->key), slot->value);

	struct cw_heaviest heaviest = cw_heaviest_frame(callers->trace, &frames);

	cw_map_free(&frames);
	return heaviest;
}
