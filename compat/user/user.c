/* The user library's functions, under both prefixes. Each goes through one table of callbacks. */
#include <string.h>

#include "base/compiler.h"
#include "omnitrace/user.h"
#include "rocprofiler-systems/user.h"

typedef void (*callback)(void);

static union table {
	rocprofsys_user_callbacks_t rocprofsys;
	omnitrace_user_callbacks_t omnitrace;
	callback slots[sizeof(rocprofsys_user_callbacks_t) / sizeof(callback)];
} table;

static int configure(unsigned mode, union table given, void *previous)
{
	if (previous)
		memcpy(previous, &table, sizeof(table));
	if (mode >= ROCPROFSYS_USER_CONFIGURE_MODE_LAST)
		return ROCPROFSYS_USER_ERROR_INVALID_CATEGORY;
	for (size_t i = 0; i < CW_COUNT(table.slots); i++) {
		if (mode == ROCPROFSYS_USER_INTERSECT_CONFIG)
			table.slots[i] = table.slots[i] == given.slots[i] ? table.slots[i] : NULL;
		else if (mode == ROCPROFSYS_USER_REPLACE_CONFIG || given.slots[i])
			table.slots[i] = given.slots[i];
	}
	return ROCPROFSYS_USER_SUCCESS;
}

/* Programs compare and print these, so they are part of the interface. */
static const char *error_string(int code)
{
	static const char *const texts[ROCPROFSYS_USER_ERROR_LAST] = {
		"Success",
		"Function pointer not assigned",
		"Invalid value was provided",
		"Invalid user binding category",
		"An unknown error occurred within rocprof-sys library",
	};

	return (unsigned)code < CW_COUNT(texts) ? texts[code] : "No error";
}

#define FORWARD(prefix, function, parameters, ...)                              \
	int prefix##_user_##function parameters                                 \
	{                                                                       \
		__typeof__(table.prefix.function) call = table.prefix.function; \
		if (!call)                                                      \
			return ROCPROFSYS_USER_ERROR_NO_BINDING;                \
		return call(__VA_ARGS__) ? ROCPROFSYS_USER_ERROR_INTERNAL       \
		                         : ROCPROFSYS_USER_SUCCESS;             \
	}

#define FORWARD_ANNOTATED(prefix, function)                                                      \
	FORWARD(prefix, function, (const char *name, prefix##_annotation_t *list, size_t count), \
	        name, list, count)

#define DEFINE_API(prefix)                                                               \
	FORWARD(prefix, start_trace, (void))                                             \
	FORWARD(prefix, stop_trace, (void))                                              \
	FORWARD(prefix, start_thread_trace, (void))                                      \
	FORWARD(prefix, stop_thread_trace, (void))                                       \
	FORWARD(prefix, push_region, (const char *name), name)                           \
	FORWARD(prefix, pop_region, (const char *name), name)                            \
	FORWARD(prefix, progress, (const char *name), name)                              \
	FORWARD_ANNOTATED(prefix, push_annotated_region)                                 \
	FORWARD_ANNOTATED(prefix, pop_annotated_region)                                  \
	FORWARD_ANNOTATED(prefix, annotated_progress)                                    \
	int prefix##_user_configure(prefix##_user_configure_mode_t mode,                 \
	                            prefix##_user_callbacks_t callbacks,                 \
	                            prefix##_user_callbacks_t *previous)                 \
	{                                                                                \
		return configure(mode, (union table){ .prefix = callbacks }, previous);  \
	}                                                                                \
	int prefix##_user_get_callbacks(prefix##_user_callbacks_t *callbacks)            \
	{                                                                                \
		return callbacks ? configure(ROCPROFSYS_USER_UNION_CONFIG,               \
		                             (union table){ .slots = { 0 } }, callbacks) \
		                 : ROCPROFSYS_USER_ERROR_BAD_VALUE;                      \
	}                                                                                \
	const char *prefix##_user_error_string(int code)                                 \
	{                                                                                \
		return error_string(code);                                               \
	}

DEFINE_API(rocprofsys)
DEFINE_API(omnitrace)
