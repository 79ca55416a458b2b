#include "sources/mpi/wrappers.h"

#include "runtime/events.h"
#include "runtime/pacer.h"
#include "sources/mpi/call.h"

enum {
#define F(name, handler, arguments) FUNCTION_##name,
#include "sources/mpi/functions.def"
#undef F
	NR_FUNCTIONS
};

/* Each in its ordinary form, then its large-count one. Only a process with MPI has them. */
static struct cw_mpi_function *functions;
/* From a wrapper to trace_call(), since the arguments are all taken. */
static CW_THREAD_LOCAL uint32_t called;
/* Where the thread's stack was as its current call began; 0 outside MPI. */
static CW_THREAD_LOCAL uintptr_t open_call;

/* What MPI calls of its own functions is part of the program's call. */
CW_INLINE bool is_inner(uintptr_t stack, uintptr_t caller)
{
	return stack < open_call || (caller >= cw_mpi.code.start && caller < cw_mpi.code.end);
}

/* Which spares us a reading of the clock. */
CW_INLINE uint64_t last_event_ticks(void)
{
	return cw_self ? cw_self->lanes[0].last_ticks : 0;
}

#define ARGUMENT(place) argument_##place

static __attribute__((noinline)) int trace_call(CW_MPI_EACH_ARGUMENT(CW_MPI_PARAMETER))
{
	struct cw_mpi_call call = { &functions[called], { 0, CW_MPI_EACH_ARGUMENT(ARGUMENT) } };

	if (cw_unlikely(is_inner((uintptr_t)&call, (uintptr_t)__builtin_return_address(0))))
		return cw_mpi_call_real(&call);
	/* An error handler has thrown an exception or jumped out of that one. */
	if (cw_unlikely(open_call))
		cw_span_leave();
	open_call = (uintptr_t)&call;
	cw_span_enter_by_id(call.function->name);

	uint64_t start_ticks = last_event_ticks();
	int result = CW_PACED_WAIT(CW_CALLER, call.function->handler(&call));

	if (cw_unlikely(last_event_ticks() - start_ticks >= CW_MPI_LONG_CALL_TICKS))
		cw_values_note(call.function->name, NULL, true);
	open_call = 0;
	return result;
}

/* A tail call, so that each is a few bytes and trace_call() sees who called. */
#define DEFINE_WRAPPER(symbol, index)                              \
	static int symbol(CW_MPI_EACH_ARGUMENT(CW_MPI_PARAMETER))  \
	{                                                          \
		called = (index);                                  \
		return trace_call(CW_MPI_EACH_ARGUMENT(ARGUMENT)); \
	}
#define F(name, handler, arguments)                     \
	DEFINE_WRAPPER(MPI_##name, 2 * FUNCTION_##name) \
	DEFINE_WRAPPER(MPI_##name##_c, 2 * FUNCTION_##name + 1)
#include "sources/mpi/functions.def"
#undef F

/* With no pointers, which every process would have to relocate. */
static const struct row {
	char name[36], arguments[CW_MPI_NR_ARGUMENTS + 1];
} rows[NR_FUNCTIONS] = {
#define F(name, handler, arguments) { "MPI_" #name, arguments },
#include "sources/mpi/functions.def"
#undef F
};

static cw_mpi_entry *find_code(size_t index, bool has_large_counts, cw_mpi_handler **handler)
{
	switch (index) {
#define F(name, its_handler, arguments)          \
	case FUNCTION_##name:                    \
		*handler = cw_mpi_##its_handler; \
		return has_large_counts ? MPI_##name##_c : MPI_##name;
#include "sources/mpi/functions.def"
#undef F
	default:
		return NULL;
	}
}

static void describe(struct cw_mpi_function *function, const struct row *row)
{
	function->name = cw_values_name(CW_CATEGORY_MPI, row->name);
	for (uint8_t i = 0; row->arguments[i]; i++) {
		char letter = row->arguments[i];

		if (letter != '-')
			function->places[letter - 'A'] = i + 1;
		function->makes_scope |= letter == CW_ARG_NEW_COMM || letter == CW_ARG_NEW_WINDOW ||
		                         letter == CW_ARG_NEW_FILE;
	}
}

uint64_t cw_mpi_wrapper_for(const char *name, uint64_t real)
{
	size_t length = strlen(name);
	bool has_large_counts = length > 2 && !strcmp(name + length - 2, "_c");

	length -= has_large_counts ? 2 : 0;
	for (size_t i = 0; i < NR_FUNCTIONS; i++) {
		const char *known = rows[i].name + strlen("MPI_");
		struct cw_mpi_function *function = &functions[2 * i + has_large_counts];

		if (*known != *name || strncmp(known, name, length) != 0 || known[length])
			continue;
		if (!function->real) {
			function->real = (cw_mpi_entry *)real;
			function->has_large_counts = has_large_counts;
			describe(function, &rows[i]);
		}
		return (uint64_t)find_code(i, has_large_counts, &function->handler);
	}
	return 0;
}

bool cw_mpi_wrappers_reset(void)
{
	functions = cw_runtime_pages(sizeof(*functions) * 2 * NR_FUNCTIONS);
	return functions;
}
