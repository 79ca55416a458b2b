#include "outputs/scope.h"

#include "base/clock.h"
#include "base/decimal.h"
#include "base/text.h"
#include "cli/settings.h"
#include "settings/settings.h"

#define MAX_SECONDS 1e9
#define SAMPLE_NAMES "sampling timer_sampling"
#define METRIC_NAMES "process_sampling"

/* The name in a trace, then those of other releases. */
static const char *const category_names[CW_NR_CATEGORIES][2] = {
	[CW_CATEGORY_REGION] = { "user", "rocm_roctx rocm_marker_api" },
	[CW_CATEGORY_FUNCTION] = { "host", "" },
	[CW_CATEGORY_OPENMP] = { "ompt", "" },
	[CW_CATEGORY_GPU_API] = { "rocm_hip_api", "rocm rocm_hip rocm_hsa rocm_hsa_api" },
	[CW_CATEGORY_KERNEL] = { "rocm_kernel_dispatch", "rocm device_hip" },
	[CW_CATEGORY_COPY] = { "rocm_memory_copy", "rocm device_hip" },
	[CW_CATEGORY_MEMSET] = { "rocm_memory_copy", "rocm device_hip" },
};

const char *cw_scope_category_name(enum cw_category category)
{
	return *category_names[category] ? *category_names[category] : cw_category_name(category);
}

static void switch_category(struct cw_scope *scope, const char *name, bool is_on)
{
	bool is_known = true;

	if (cw_compat_is_among(name, SAMPLE_NAMES, ' '))
		scope->has_samples = is_on;
	else if (cw_compat_is_among(name, METRIC_NAMES, ' '))
		scope->has_metrics = is_on;
	else
		is_known = false;
	for (unsigned id = 0; id < CW_NR_CATEGORIES; id++) {
		const char *others = category_names[id][1] ? category_names[id][1] : "";

		if (cw_compat_is_among(name, cw_scope_category_name(id), ' ') ||
		    cw_compat_is_among(name, others, ' ')) {
			scope->has_category[id] = is_on;
			is_known = true;
		}
	}
	if (!is_known) {
		char *what = cw_format("the category %s", name);

		cw_compat_tell(what,
		               "there are host, user, python, ompt, mpi, pthread, kokkos, rocm, "
		               "sampling and process_sampling");
		free(what);
	}
}

static void load_categories(struct cw_scope *scope)
{
	cw_text_vec enabled = cw_compat_split(CW_TEXT(ENABLE_CATEGORIES), CW_LIST_SEPARATORS);
	cw_text_vec disabled = cw_compat_split(CW_TEXT(DISABLE_CATEGORIES), CW_LIST_SEPARATORS);

	scope->has_samples = scope->has_metrics = !enabled.count;
	memset(scope->has_category, !enabled.count, sizeof(scope->has_category));
	cw_vec_each(name, &enabled)
		switch_category(scope, *name, true);
	cw_vec_each(name, &disabled)
		switch_category(scope, *name, false);
	cw_text_vec_free(&enabled);
	cw_text_vec_free(&disabled);
	scope->has_samples &= CW_IS_ON(USE_SAMPLING);
	scope->has_metrics &= CW_IS_ON(USE_PROCESS_SAMPLING);
}

static uint64_t ns_of(double seconds)
{
	return (uint64_t)(CW_MIN(seconds, MAX_SECONDS) * CW_NS_PER_S);
}

static int add_period(struct cw_scope *scope, const char *text, struct cw_error *error)
{
	cw_text_vec parts = cw_compat_split(text, ":");
	int64_t numbers[] = { 0, 0, 1 };
	bool is_good = parts.count >= 2 && parts.count <= CW_COUNT(numbers) + 1;

	for (size_t i = 0; is_good && i < CW_MIN(parts.count, CW_COUNT(numbers)); i++)
		is_good =
			cw_decimal_parse(cw_slice_of(parts.items[i]), i < 2 ? 9 : 0, &numbers[i]) &&
			numbers[i] >= 0;
	if (is_good && parts.count > CW_COUNT(numbers) &&
	    !cw_compat_is_among(*cw_vec_last(&parts), "realtime CLOCK_REALTIME 0", ' '))
		cw_compat_tell("the clock in TRACE_PERIODS",
		               CW_SETTING(TRACE_PERIOD_CLOCK_ID)->help);
	cw_text_vec_free(&parts);
	if (!is_good)
		return cw_fail(error, "%s: expected DELAY:DURATION[:REPEAT], not \"%.200s\"",
		               CW_SETTING(TRACE_PERIODS)->where, text);
	cw_vec_push(&scope->windows, (struct cw_window){ (uint64_t)numbers[0], (uint64_t)numbers[1],
	                                                 (uint64_t)CW_MAX(numbers[2], 1) });
	return 0;
}

static int load_samples(struct cw_sample_scope *scope, double delay,
                        const struct cw_compat_setting *threads, struct cw_error *error)
{
	threads = threads->given ? threads : CW_SETTING(SAMPLING_TIDS);
	scope->window = (struct cw_window){ ns_of(delay >= 0 ? delay : CW_NUMBER(SAMPLING_DELAY)),
		                            ns_of(CW_NUMBER(SAMPLING_DURATION)), 1 };
	if (!threads->given || !strcmp(threads->given, "all"))
		return 0;

	cw_text_vec parts = cw_compat_split(threads->given, CW_LIST_SEPARATORS);
	char *list = cw_compat_join(parts.items, parts.count, ",");
	int result = cw_parse_ranks(NULL, list, &scope->threads, error);

	free(list);
	cw_text_vec_free(&parts);
	return result ? cw_fail(error, "%s: expected threads such as 0,1,5-8, not \"%.200s\"",
	                        threads->where, threads->given)
	              : 0;
}

int cw_scope_load(struct cw_scope *scope, struct cw_error *error)
{
	cw_text_vec periods = cw_compat_split(CW_TEXT(TRACE_PERIODS), CW_LIST_SEPARATORS);
	struct cw_window first = { ns_of(CW_NUMBER(TRACE_DELAY)), ns_of(CW_NUMBER(TRACE_DURATION)),
		                   1 };
	int result = 0;

	*scope = (struct cw_scope){ 0 };
	load_categories(scope);
	if (first.delay_ns || first.duration_ns)
		cw_vec_push(&scope->windows, first);
	cw_vec_each(period, &periods)
		result = result ? result : add_period(scope, *period, error);
	cw_text_vec_free(&periods);
	if (result || load_samples(&scope->running, CW_NUMBER(SAMPLING_CPUTIME_DELAY),
	                           CW_SETTING(SAMPLING_CPUTIME_TIDS), error))
		return -EINVAL;
	if (load_samples(&scope->blocked, CW_NUMBER(SAMPLING_REALTIME_DELAY),
	                 CW_SETTING(SAMPLING_REALTIME_TIDS), error))
		return -EINVAL;
	/* The wall clock alone has the running threads too. */
	if (CW_IS_ON(SAMPLING_REALTIME) && !CW_IS_ON(SAMPLING_CPUTIME))
		scope->running = scope->blocked;
	return 0;
}

static uint64_t length_of(const struct cw_window *window)
{
	cw_u128 length = ((cw_u128)window->delay_ns + window->duration_ns) * window->repeats;

	return window->duration_ns && length < UINT64_MAX ? (uint64_t)length : UINT64_MAX;
}

static bool is_open(const struct cw_window *window, uint64_t ns)
{
	if (ns >= length_of(window))
		return false;
	return (window->duration_ns ? ns % (window->delay_ns + window->duration_ns) : ns) >=
	       window->delay_ns;
}

bool cw_scope_has_time(const struct cw_scope *scope, uint64_t ns)
{
	cw_vec_each(window, &scope->windows) {
		if (ns < length_of(window))
			return is_open(window, ns);
		ns -= length_of(window);
	}
	return !scope->windows.count;
}

bool cw_scope_has_sample(const struct cw_sample_scope *scope, uint32_t thread, uint64_t ns)
{
	bool has_thread = !scope->threads.count;

	cw_vec_each(range, &scope->threads)
		has_thread |= thread >= range->first && thread <= range->last;
	return has_thread && is_open(&scope->window, ns);
}

bool cw_scope_has_name(const struct cw_scope *scope, const struct cw_span_name *name)
{
	if (!scope->has_category[name->category] || name->category != CW_CATEGORY_PTHREAD)
		return scope->has_category[name->category];
	if (cw_text_starts_with(name->text, "pthread_rwlock"))
		return CW_IS_ON(TRACE_THREAD_RW_LOCKS);
	if (cw_text_starts_with(name->text, "pthread_spin"))
		return CW_IS_ON(TRACE_THREAD_SPIN_LOCKS);
	if (cw_text_starts_with(name->text, "pthread_barrier"))
		return CW_IS_ON(TRACE_THREAD_BARRIERS);
	if (strstr(name->text, "join"))
		return CW_IS_ON(TRACE_THREAD_JOIN);
	return CW_IS_ON(TRACE_THREAD_LOCKS) || !strcmp(name->text, "pthread_create");
}

static void widen(struct cw_interval *hull, const struct cw_window *window)
{
	hull->first = CW_MIN(hull->first, window->delay_ns);
	hull->last = CW_MAX(hull->last, length_of(window));
}

struct cw_interval cw_scope_hull(const struct cw_scope *scope)
{
	if (!scope->windows.count)
		return (struct cw_interval){ 0, UINT64_MAX };

	struct cw_interval hull = { scope->windows.items->delay_ns, 0 };

	cw_vec_each(window, &scope->windows)
		hull.last += CW_MIN(length_of(window), UINT64_MAX - hull.last);
	if (scope->has_samples) {
		widen(&hull, &scope->running.window);
		widen(&hull, &scope->blocked.window);
	}
	return hull;
}
