/* One call of an MPI function, as its handler sees it. */
#pragma once

#include <stdatomic.h>

#include "sources/mpi/output.h"
#include "sources/mpi/scopes.h"

/*
 * Every argument of MPI's is an integer or a pointer, and the caller clears its own stack. So one
 * signature, the longest, serves all: the arguments that a function lacks are passed on unused.
 */
#define CW_MPI_NR_ARGUMENTS 13
#define CW_MPI_EACH_ARGUMENT(X) \
	X(1), X(2), X(3), X(4), X(5), X(6), X(7), X(8), X(9), X(10), X(11), X(12), X(13)
#define CW_MPI_PARAMETER(place) cw_mpi_word argument_##place

typedef int cw_mpi_entry(CW_MPI_EACH_ARGUMENT(CW_MPI_PARAMETER));

/* The letters of functions.def. Capitals are a call's other side, mostly the receiving one. */
enum cw_mpi_argument {
	CW_ARG_BUFFER = 'b', /* if it is MPI_IN_PLACE, the other side gives the size */
	CW_ARG_COUNT = 'n',
	CW_ARG_COUNTS = 'v',
	CW_ARG_TYPE = 't',
	CW_ARG_TYPES = 'w',
	CW_ARG_PEER = 'p',
	CW_ARG_TAG = 'g',
	CW_ARG_OTHER_SIDE = 'A' - 'a', /* to add to those */
	CW_ARG_SOURCE = 'P',
	CW_ARG_SOURCE_TAG = 'G',
	CW_ARG_ROOT = 'r',

	CW_ARG_COMM = 'c',
	CW_ARG_WINDOW = 'h',
	CW_ARG_FILE = 'f',
	CW_ARG_NEW_COMM = 'm',
	CW_ARG_NEW_WINDOW = 'x',
	CW_ARG_NEW_FILE = 'y',
	CW_ARG_FREED_COMM = 'C',
	CW_ARG_FREED_WINDOW = 'H',
	CW_ARG_FREED_FILE = 'F',

	CW_ARG_NR_REQUESTS = 'k',
	CW_ARG_REQUESTS = 'q',
	CW_ARG_STATUS = 's',
	CW_ARG_STATUSES = 'S',
	CW_ARG_FLAG = 'l',
	CW_ARG_INDICES = 'i',
	CW_ARG_NR_INDICES = 'o',
};

struct cw_mpi_call;

/* Makes the real call, and closes the span, which is open. Returns MPI's result. */
typedef int cw_mpi_handler(struct cw_mpi_call *call);

struct cw_mpi_function {
	cw_mpi_entry *real;
	cw_mpi_handler *handler;
	uint32_t name;
	bool has_large_counts, makes_scope;
	uint8_t places['z' + 1 - 'A']; /* by letter; 0 if it has no such argument */
};

struct cw_mpi_call {
	const struct cw_mpi_function *function;
	cw_mpi_word arguments[1 + CW_MPI_NR_ARGUMENTS]; /* the first is 0 */
};

cw_mpi_handler cw_mpi_init, cw_mpi_finalize;
cw_mpi_handler cw_mpi_send, cw_mpi_synchronous_send, cw_mpi_receive, cw_mpi_post, cw_mpi_probe,
	cw_mpi_exchange, cw_mpi_prepare;
cw_mpi_handler cw_mpi_start, cw_mpi_complete, cw_mpi_free_request;
cw_mpi_handler cw_mpi_plain, cw_mpi_collective, cw_mpi_all_to_all, cw_mpi_to_neighbours,
	cw_mpi_free_scope;

CW_INLINE unsigned cw_mpi_place(const struct cw_mpi_call *call, int letter)
{
	return call->function->places[letter - 'A'];
}

/* 0 if the function has none. */
CW_INLINE cw_mpi_word cw_mpi_argument(const struct cw_mpi_call *call, int letter)
{
	return call->arguments[cw_mpi_place(call, letter)];
}

CW_INLINE int cw_mpi_int(const struct cw_mpi_call *call, int letter)
{
	return (int)cw_mpi_argument(call, letter);
}

/* From the count and the type of one side, which is 0 or CW_ARG_OTHER_SIDE. */
CW_INLINE int64_t cw_mpi_side_bytes(const struct cw_mpi_call *call, int side)
{
	cw_mpi_word count = cw_mpi_argument(call, CW_ARG_COUNT + side);

	return cw_mpi_bytes(call->function->has_large_counts ? (int64_t)count : (int)count,
	                    cw_mpi_argument(call, CW_ARG_TYPE + side));
}

/* Whether a call that may only test has found nothing. */
CW_INLINE bool cw_mpi_found_nothing(const struct cw_mpi_call *call)
{
	const int *flag = (const int *)cw_mpi_argument(call, CW_ARG_FLAG);

	return flag && !*flag;
}

CW_INLINE int cw_mpi_call_real(const struct cw_mpi_call *call)
{
#define CW_MPI_PASS(place) call->arguments[place]
	return call->function->real(CW_MPI_EACH_ARGUMENT(CW_MPI_PASS));
}

/* Ids from cw_values_keys(). */
struct cw_mpi_keys {
	uint32_t by_role[CW_MPI_NR_ROLES];
	uint32_t exchange, requests, message, transfer, scope, bytes;
};

extern struct cw_mpi_keys cw_mpi_keys __attribute__((visibility("hidden")));
extern _Atomic bool cw_mpi_is_locked __attribute__((visibility("hidden")));

void cw_mpi_wait_for_lock(void);

/* For our tables. It is never held across a call that may wait. */
CW_INLINE void cw_mpi_lock(void)
{
	if (cw_mpi.has_threads &&
	    atomic_exchange_explicit(&cw_mpi_is_locked, true, memory_order_acquire))
		cw_mpi_wait_for_lock();
}

CW_INLINE void cw_mpi_unlock(void)
{
	if (cw_mpi.has_threads)
		atomic_store_explicit(&cw_mpi_is_locked, false, memory_order_release);
}
