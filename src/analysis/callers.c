#include "analysis/callers.h"

#include <fnmatch.h>

#include "base/text.h"

#define LIBRARIES \
	"lib@(causeway-*|cupti|cuda|cudart*|amdhip64|hsa-runtime64|rocprofiler*|OpenCL*).so*"
/* CUDA's runtime is often linked into the program. */
#define FUNCTIONS                                                             \
	"@(?(cudaError?(_t) )@(cuda|hip)[[:upper:]]|__cuda|libcudart_static|" \
	"?(void )?(__wrapper)__device_stub_)*"

#define SYSTEM_LIBRARIES "@(lib@(c|m|stdc++|gcc_s|pthread).so*|ld-linux*|linux-vdso*)"
#define SYSTEM_HEADERS "@(/usr/include/*|*/include/c++/*)"
#define LIBRARY_FUNCTIONS "@(std::*|__gthread_*)"
#define FRAMEWORKS \
	"@(*-packages/@(torch|triton|jax|cupy|numba|pyopencl|pycuda)/*|<frozen *|<generated*)"

/* Up to its parameters, since debug information names a function without them. */
static size_t stem_length(const char *name)
{
	const char *end = strrchr(name, '(');

	return end && end > name ? (size_t)(end - name) : strlen(name);
}

static uint32_t stem_id(struct cw_callers *callers, const char *name)
{
	if (cw_text_starts_with(name, "void "))
		name += strlen("void ");
	return cw_intern_bytes(&callers->kernels, name, stem_length(name), NULL);
}

/* A kernel has a stub of its own name on the host. */
static bool is_kernel(struct cw_callers *callers, const char *name)
{
	if (!callers->kernels.entries.count) {
		stem_id(callers, "");
		cw_vec_each(span, &callers->trace->names)
			if (span->category == CW_CATEGORY_KERNEL)
				stem_id(callers, span->text);
		callers->nr_kernels = callers->kernels.entries.count;
	}
	return stem_id(callers, name) <= callers->nr_kernels;
}

static bool is_plumbing(struct cw_callers *callers, const struct cw_function *function)
{
	const char *module = cw_text_basename(callers->trace->modules.items[function->module].path);

	return !fnmatch(LIBRARIES, module, FNM_EXTMATCH) ||
	       !fnmatch(FUNCTIONS, function->name, FNM_EXTMATCH) ||
	       is_kernel(callers, function->name);
}

/* The stack with the leaf's `count` innermost frames taken off. */
static uint32_t without_frames(struct cw_trace *trace, uint32_t stack, uint32_t count)
{
	struct cw_stack copy = trace->stacks.items[stack];
	struct cw_location location = trace->locations.items[copy.location];

	if (!count || count == location.nr_frames)
		return count ? copy.parent : stack;
	location.first_frame += count;
	location.nr_frames -= count;
	copy.location = (uint32_t)trace->locations.count;
	cw_vec_push(&trace->locations, location);
	cw_vec_push(&trace->stacks, copy);
	return (uint32_t)trace->stacks.count - 1;
}

/* Code with no symbols goes too, if more of the plumbing is above it. */
static uint32_t trim(struct cw_callers *callers, uint32_t leaf)
{
	struct cw_trace *trace = callers->trace;
	uint32_t cut_stack = leaf, cut_frames = 0;

	for (uint32_t stack = leaf; stack; stack = trace->stacks.items[stack].parent) {
		const struct cw_location *location = cw_stack_location(trace, stack);

		for (uint32_t i = 0; i < location->nr_frames; i++) {
			const struct cw_function *function =
				&trace->functions.items
					 [trace->frames.items[location->first_frame + i].function];

			if (is_plumbing(callers, function)) {
				cut_stack = stack;
				cut_frames = i + 1;
			} else if (!function->lacks_symbol && !function->marker) {
				return without_frames(trace, cut_stack, cut_frames);
			}
		}
	}
	return without_frames(trace, cut_stack, cut_frames);
}

uint32_t cw_python_caller_stack(const struct cw_trace *trace, uint32_t leaf)
{
	uint32_t innermost = 0;

	for (uint32_t stack = leaf; stack; stack = trace->stacks.items[stack].parent) {
		const struct cw_location *location = cw_stack_location(trace, stack);
		const char *file = trace->frames.items[location->first_frame].file;

		/* A Python frame's module is its source file. */
		if (!*file || strcmp(file, trace->modules.items[location->module].path) != 0)
			continue;
		if (fnmatch(FRAMEWORKS, file, FNM_EXTMATCH))
			return stack;
		innermost = innermost ? innermost : stack;
	}
	return innermost ? innermost : leaf;
}

/* The innermost that is neither plumbing nor libc's; or 0. */
static uint32_t own_stack(struct cw_callers *callers, uint32_t stack)
{
	const struct cw_trace *trace = callers->trace;

	for (; stack; stack = trace->stacks.items[stack].parent) {
		const struct cw_function *function = cw_stack_function(trace, stack);

		if (function->module && !is_plumbing(callers, function) &&
		    fnmatch(SYSTEM_LIBRARIES,
		            cw_text_basename(trace->modules.items[function->module].path),
		            FNM_EXTMATCH))
			break;
	}
	return stack;
}

static uint32_t find_function(struct cw_callers *callers, uint32_t leaf)
{
	uint32_t stack = cw_python_caller_stack(callers->trace, cw_caller_stack(callers, leaf));

	return cw_stack_function_id(callers->trace, own_stack(callers, stack));
}

static uint32_t find_frame(struct cw_callers *callers, uint32_t leaf)
{
	const struct cw_trace *trace = callers->trace;

	for (uint32_t stack = own_stack(callers, leaf); stack;
	     stack = own_stack(callers, trace->stacks.items[stack].parent)) {
		const struct cw_location *location = cw_stack_location(trace, stack);

		for (uint32_t id = location->first_frame;
		     id < location->first_frame + location->nr_frames; id++)
			if (fnmatch(SYSTEM_HEADERS, trace->frames.items[id].file, FNM_EXTMATCH) &&
			    fnmatch(LIBRARY_FUNCTIONS,
			            trace->functions.items[trace->frames.items[id].function].name,
			            FNM_EXTMATCH))
				return id;
	}
	return 0;
}

static uint32_t remembered(struct cw_callers *callers, struct cw_map *answers, uint32_t stack,
                           uint32_t (*find)(struct cw_callers *, uint32_t))
{
	if (!cw_map_get(answers, stack))
		cw_map_put(answers, stack, find(callers, stack) + UINT64_C(1));
	return (uint32_t)(cw_map_get(answers, stack) - 1);
}

uint32_t cw_caller_stack(struct cw_callers *callers, uint32_t stack)
{
	return remembered(callers, &callers->stacks, stack, trim);
}

uint32_t cw_caller_frame(struct cw_callers *callers, uint32_t stack)
{
	return remembered(callers, &callers->frames, stack, find_frame);
}

uint32_t cw_caller_function(struct cw_callers *callers, uint32_t stack)
{
	return remembered(callers, &callers->functions, stack, find_function);
}

void cw_callers_free(struct cw_callers *callers)
{
	cw_map_free(&callers->stacks);
	cw_map_free(&callers->functions);
	cw_map_free(&callers->frames);
	cw_intern_free(&callers->kernels);
}
