/*
 * Marks the parts of a program that matter to you, for `causeway run` to record.
 * For C99 and C++11 or later. SPDX-License-Identifier: MIT
 *
 * There is no library to link. Outside Causeway a call is a load and a branch.
 * Every call is thread-safe, keeps errno, and copies its strings, so names may be temporary.
 * Define CAUSEWAY_DISABLE to compile the calls away.
 */
#ifndef CAUSEWAY_CAUSEWAY_H
#define CAUSEWAY_CAUSEWAY_H

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#ifdef __cplusplus
extern "C" {
#define CW_NULL_ nullptr
#else
#define CW_NULL_ NULL
#endif

enum cw_annotation_type { CW_ANNOTATION_TEXT, CW_ANNOTATION_INTEGER, CW_ANNOTATION_REAL };

/* A key and a value. Make one with cw_text(), cw_integer() or cw_real(). */
struct cw_annotation {
	const char *key;
	enum cw_annotation_type type;
	union {
		const char *text;
		int64_t integer;
		double real;
	} value;
};

/* A region that any thread of the process may end. */
typedef uint64_t cw_range;

/* How this header reaches the runtime. The table only ever grows at its end. */
struct cw_api {
	size_t size;
	void (*region_push)(const char *name);
	void (*region_pop)(void);
	void (*region_push_with)(const char *name, const struct cw_annotation *list, size_t count);
	cw_range (*range_begin)(const char *name, const struct cw_annotation *list, size_t count);
	void (*range_end)(cw_range range);
	void (*counter)(const char *name, double value);
	void (*progress)(const char *name);
	void (*latency_begin)(const char *name);
	void (*latency_end)(const char *name);
	void (*set_paused)(int paused);
	void (*set_thread_paused)(int paused);
};

#if defined(CAUSEWAY_DISABLE) || !defined(__linux__) || !defined(__GNUC__) || \
	defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)

static inline const struct cw_api *cw_api_(void)
{
	return CW_NULL_;
}

#else

extern const struct cw_api cw_runtime_api __attribute__((weak, visibility("default")));
static void *cw_dlsym_(void *, const char *) __attribute__((weakref("dlsym")));

static __attribute__((noinline, cold, unused)) const void *cw_api_find_(void)
{
	const void *api = &cw_runtime_api;

	/* Linking without -pie can turn the weak reference into a constant null. */
	if (!api && cw_dlsym_ && getenv("CAUSEWAY_RUN"))
		api = cw_dlsym_(CW_NULL_, "cw_runtime_api");
	return api;
}

static inline const struct cw_api *cw_api_(void)
{
	/* Null until the first call; then the table, or its own address if there is none. */
	static const void *found;
	const void *api = __atomic_load_n(&found, __ATOMIC_RELAXED);

	if (__builtin_expect(!api, 0)) {
		api = cw_api_find_();
		if (!api)
			api = &found;
		__atomic_store_n(&found, api, __ATOMIC_RELAXED);
	}
#ifdef __cplusplus
	return api == &found ? nullptr : static_cast<const struct cw_api *>(api);
#else
	return api == &found ? NULL : (const struct cw_api *)api;
#endif
}

#endif

#define CW_CALL_(call)                                 \
	do {                                           \
		const struct cw_api *api_ = cw_api_(); \
		if (api_)                              \
			api_->call;                    \
	} while (0)

/* Whether the program runs under Causeway: lets you skip building a costly name. */
static inline int cw_is_present(void)
{
	return cw_api_() != CW_NULL_;
}

/* Opens a region on this thread. Regions nest. */
static inline void cw_region_push(const char *name)
{
	CW_CALL_(region_push(name));
}

/* The same, with `count` annotations. */
static inline void cw_region_push_with(const char *name, const struct cw_annotation *list,
                                       size_t count)
{
	CW_CALL_(region_push_with(name, list, count));
}

/* Closes this thread's innermost region. */
static inline void cw_region_pop(void)
{
	CW_CALL_(region_pop());
}

/* Opens a region that need not nest, with `count` annotations. */
static inline cw_range cw_range_begin_with(const char *name, const struct cw_annotation *list,
                                           size_t count)
{
	const struct cw_api *api = cw_api_();

	return api ? api->range_begin(name, list, count) : 0;
}

static inline cw_range cw_range_begin(const char *name)
{
	return cw_range_begin_with(name, CW_NULL_, 0);
}

/* Closes it, from any thread. */
static inline void cw_range_end(cw_range range)
{
	CW_CALL_(range_end(range));
}

/* Sets a value that is drawn over time. */
static inline void cw_counter(const char *name, double value)
{
	CW_CALL_(counter(name, value));
}

/* One unit of useful work is done. The report gives their rate. */
static inline void cw_progress(const char *name)
{
	CW_CALL_(progress(name));
}

/* A request arrives, or one leaves, on any thread. The report gives the mean time between. */
static inline void cw_latency_begin(const char *name)
{
	CW_CALL_(latency_begin(name));
}

static inline void cw_latency_end(const char *name)
{
	CW_CALL_(latency_end(name));
}

/* Stops and restarts recording for this process and the children that it starts. Not nested. */
static inline void cw_pause(void)
{
	CW_CALL_(set_paused(1));
}

static inline void cw_resume(void)
{
	CW_CALL_(set_paused(0));
}

/* The same for the calling thread. It records only while its process does too. */
static inline void cw_thread_pause(void)
{
	CW_CALL_(set_thread_paused(1));
}

static inline void cw_thread_resume(void)
{
	CW_CALL_(set_thread_paused(0));
}

static inline struct cw_annotation cw_text(const char *key, const char *text)
{
	struct cw_annotation annotation = { key, CW_ANNOTATION_TEXT, { text } };

	return annotation;
}

static inline struct cw_annotation cw_integer(const char *key, int64_t integer)
{
	struct cw_annotation annotation = { key, CW_ANNOTATION_INTEGER, { CW_NULL_ } };

	annotation.value.integer = integer;
	return annotation;
}

static inline struct cw_annotation cw_real(const char *key, double real)
{
	struct cw_annotation annotation = { key, CW_ANNOTATION_REAL, { CW_NULL_ } };

	annotation.value.real = real;
	return annotation;
}

#define CW_JOIN_(a, b) CW_JOINED_(a, b)
#define CW_JOINED_(a, b) a##b

#ifdef __cplusplus
} /* extern "C" */

extern "C++" {
#include <initializer_list>

namespace causeway
{
/* A region that lasts as long as the object. */
class region
{
      public:
	explicit region(const char *name)
	{
		cw_region_push(name);
	}
	region(const char *name, std::initializer_list<cw_annotation> annotations)
	{
		cw_region_push_with(name, annotations.begin(), annotations.size());
	}
	region(const region &) = delete;
	region &operator=(const region &) = delete;
	~region()
	{
		cw_region_pop();
	}
};
} // namespace causeway
}

/* A region from here to the end of the enclosing block. */
#define CW_REGION(name) const ::causeway::region CW_JOIN_(cw_region_, __LINE__)(name)

#elif defined(__GNUC__)

static inline void cw_region_cleanup_(const char *unused)
{
	(void)unused;
	cw_region_pop();
}

#define CW_REGION(name)                                                           \
	__attribute__((cleanup(cw_region_cleanup_), unused)) const char CW_JOIN_( \
		cw_region_, __LINE__) = (cw_region_push(name), 0)

#endif

#endif
