/* The callbacks that the user library starts with in a process that is being recorded. */
#include "base/hash.h"
#include "rocprofiler-systems/user.h"
#include "user/binding.h"
#include "user/switches.h"

#define MAX_ANNOTATIONS 64u
/* Deeper pops are taken to name the innermost region. */
#define MAX_CHECKED_DEPTH 128u
#define WAS_POPPED 0u

static struct cw_binding binding;
static bool is_causal;

/* The hashes of the thread's open regions, since a pop names the one that it means. */
static _Thread_local struct {
	uint32_t depth;
	uint32_t names[MAX_CHECKED_DEPTH];
} open_regions;

static uint32_t hash_of(const char *name)
{
	return (uint32_t)cw_hash_bytes(name, strlen(name)) | 1;
}

static struct cw_annotation convert(const rocprofsys_annotation_t *from)
{
	const char *key = from->name;
	const void *value = from->value;

	switch (from->type) {
	case ROCPROFSYS_STRING:
		return cw_text(key, value);
	case ROCPROFSYS_FP64:
		return cw_real(key, *(const double *)value);
	case ROCPROFSYS_FP32:
		return cw_real(key, *(const float *)value);
	case ROCPROFSYS_PTR:
		return cw_integer(key, (intptr_t)value);
	case ROCPROFSYS_I32:
		return cw_integer(key, *(const int32_t *)value);
	case ROCPROFSYS_U32:
		return cw_integer(key, *(const uint32_t *)value);
	case ROCPROFSYS_I16:
		return cw_integer(key, *(const int16_t *)value);
	case ROCPROFSYS_U16:
		return cw_integer(key, *(const uint16_t *)value);
	default:
		return cw_integer(key, *(const int64_t *)value);
	}
}

/* Returns how many have a name and a value. */
static size_t convert_all(const rocprofsys_annotation_t *list, size_t count,
                          struct cw_annotation *out)
{
	size_t kept = 0;

	if (count > MAX_ANNOTATIONS)
		cw_binding_warn_once(&binding, "a user region kept only its first 64 annotations");
	for (size_t i = 0; list && i < CW_MIN(count, MAX_ANNOTATIONS); i++)
		if (list[i].name && list[i].value && list[i].type &&
		    list[i].type < ROCPROFSYS_VALUE_LAST)
			out[kept++] = convert(&list[i]);
	return kept;
}

static int push_annotated_region(const char *name, rocprofsys_annotation_t *list, size_t count)
{
	struct cw_annotation converted[MAX_ANNOTATIONS];

	if (!name)
		return -1;
	if (is_causal) {
		binding.regions->latency_begin(name);
		return 0;
	}
	if (open_regions.depth++ < MAX_CHECKED_DEPTH)
		open_regions.names[open_regions.depth - 1] = hash_of(name);
	if (count)
		binding.regions->region_push_with(name, converted,
		                                  convert_all(list, count, converted));
	else
		binding.regions->region_push(name);
	return 0;
}

/* Regions nest, so one that is popped early lasts until those inside it are popped too. */
static void pop_outer(uint32_t name)
{
	uint32_t depth = open_regions.depth;

	while (depth && open_regions.names[depth - 1] != name)
		depth--;
	if (!depth) {
		cw_binding_warn_once(&binding, "a pop_region() named no region that is open on its "
		                               "thread, and was ignored");
		return;
	}
	open_regions.names[depth - 1] = WAS_POPPED;
	cw_binding_warn_once(&binding, "a pop_region() came before that of a region inside it, so "
	                               "both ended together. cw_range_begin() allows overlaps");
}

static int pop_annotated_region(const char *name, rocprofsys_annotation_t *list, size_t count)
{
	struct cw_annotation converted[MAX_ANNOTATIONS];
	uint32_t depth = open_regions.depth;

	if (!name)
		return -1;
	if (is_causal) {
		binding.regions->latency_end(name);
		return 0;
	}
	if (depth <= MAX_CHECKED_DEPTH &&
	    (!depth || open_regions.names[depth - 1] != hash_of(name))) {
		pop_outer(hash_of(name));
		return 0;
	}
	if (count)
		binding.spans->annotate(converted, convert_all(list, count, converted));
	do
		binding.regions->region_pop();
	while (--depth && depth <= MAX_CHECKED_DEPTH &&
	       open_regions.names[depth - 1] == WAS_POPPED);
	open_regions.depth = depth;
	return 0;
}

static int annotated_progress(const char *name, rocprofsys_annotation_t *list, size_t count)
{
	struct cw_annotation converted[MAX_ANNOTATIONS];

	if (!name)
		return -1;
	binding.regions->progress(name);
	/* A point has no room for annotations, so an empty range holds them. */
	if (count && !is_causal)
		binding.regions->range_end(binding.regions->range_begin(
			name, converted, convert_all(list, count, converted)));
	return 0;
}

static int push_region(const char *name)
{
	return push_annotated_region(name, NULL, 0);
}

static int pop_region(const char *name)
{
	return pop_annotated_region(name, NULL, 0);
}

static int progress(const char *name)
{
	return annotated_progress(name, NULL, 0);
}

static int note_switch(bool is_on, bool is_inherited)
{
	const struct cw_span_api *spans = binding.spans;

	spans->note(spans->name(CW_CATEGORY_REGION, CW_SWITCH_NOTE),
	            &(struct cw_values){ spans->keys(CW_SWITCH_IS_ON "," CW_SWITCH_IS_INHERITED), 2,
	                                 (const int64_t[]){ is_on, is_inherited } });
	return 0;
}

static int start_trace(void)
{
	return note_switch(true, true);
}

static int stop_trace(void)
{
	return note_switch(false, true);
}

static int start_thread_trace(void)
{
	return note_switch(true, false);
}

static int stop_thread_trace(void)
{
	return note_switch(false, false);
}

/* The Python package calls it again, once it has started a recorder. */
CW_EXPORT __attribute__((constructor)) void cw_user_bind(void);

void cw_user_bind(void)
{
	if (binding.regions || !cw_binding_find(&binding))
		return;
	is_causal = getenv(CW_LATENCY_VARIABLE);
	rocprofsys_user_configure(
		ROCPROFSYS_USER_UNION_CONFIG,
		(rocprofsys_user_callbacks_t){ start_trace, stop_trace, start_thread_trace,
	                                       stop_thread_trace, push_region, pop_region, progress,
	                                       push_annotated_region, pop_annotated_region,
	                                       annotated_progress },
		NULL);
}
