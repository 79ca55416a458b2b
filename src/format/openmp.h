/* The names of OpenMP's spans, which the source writes and the analysis recognises. */
#pragma once

#include <string.h>

#include "base/compiler.h"

#define CW_OPENMP_RUNTIME_FACT "openmp.runtime"
/* Set in the program's environment by --libomp. */
#define CW_OPENMP_SWAP_VARIABLE "CAUSEWAY_LIBOMP"
/* Ranges are on a track for each device: this, and its number. */
#define CW_OPENMP_DEVICE_TRACK "OpenMP device "

enum cw_openmp_role {
	CW_OMP_WORKS,
	CW_OMP_WAITS,     /* but for the tasks that it runs meanwhile */
	CW_OMP_OFFLOADS,  /* the host's call that starts an operation */
	CW_OMP_ON_DEVICE, /* that operation, which comes next in the list */
};

/* clang-format off */
#define CW_OPENMP_EVENTS(X)                                   \
	X(THREAD_BEGIN, "thread begin", WORKS)                \
	X(PARALLEL, "parallel", WORKS)                        \
	X(TEAMS, "teams", WORKS)                              \
	X(IMPLICIT_TASK, "implicit task", WORKS)              \
	X(INITIAL_TASK, "initial task", WORKS)                \
	X(TASK, "task", WORKS)                                \
	X(TASK_RESUMED, "resumed task", WORKS)                \
	X(DEPEND, "depend", WORKS)                            \
	X(DEPENDENCE, "dependence", WORKS)                    \
	X(LOOP, "loop", WORKS)                                \
	X(SECTIONS, "sections", WORKS)                        \
	X(SINGLE, "single", WORKS)                            \
	X(WORKSHARE, "workshare", WORKS)                      \
	X(DISTRIBUTE, "distribute", WORKS)                    \
	X(TASKLOOP, "taskloop", WORKS)                        \
	X(BARRIER, "barrier", WAITS)                          \
	X(IMPLICIT_BARRIER, "implicit barrier", WAITS)        \
	X(JOIN, "join", WAITS)                                \
	X(TASKWAIT, "taskwait", WAITS)                        \
	X(TASKGROUP, "taskgroup", WAITS)                      \
	X(CRITICAL_WAIT, "critical wait", WAITS)              \
	X(CRITICAL, "critical", WORKS)                        \
	X(ORDERED_WAIT, "ordered wait", WAITS)                \
	X(ORDERED, "ordered", WORKS)                          \
	X(ATOMIC_WAIT, "atomic wait", WAITS)                  \
	X(LOCK_WAIT, "lock wait", WAITS)                      \
	X(LOCK, "lock", WORKS)                                \
	X(TARGET, "target", WORKS)                            \
	X(TARGET_ENTER, "target enter data", WORKS)           \
	X(TARGET_EXIT, "target exit data", WORKS)             \
	X(TARGET_UPDATE, "target update", WORKS)              \
	X(SUBMIT, "target submit", OFFLOADS)                  \
	X(KERNEL, "kernel", ON_DEVICE)                        \
	X(SEND, "target send", OFFLOADS)                      \
	X(COPY_TO, "copy to device", ON_DEVICE)               \
	X(FETCH, "target fetch", OFFLOADS)                    \
	X(COPY_FROM, "copy from device", ON_DEVICE)           \
	X(ALLOCATE, "target allocate", OFFLOADS)              \
	X(ALLOCATION, "allocation", ON_DEVICE)                \
	X(DELETE, "target delete", OFFLOADS)                  \
	X(DELETION, "deletion", ON_DEVICE)                    \
	X(OTHER_CALL, "target data call", OFFLOADS)           \
	X(OTHER_OPERATION, "data operation", ON_DEVICE)

#define CW_OPENMP_EVENT_ID(id, text, role) CW_OMP_##id,
#define CW_OPENMP_EVENT_ROW(id, text, role) { text, CW_OMP_##role },

enum cw_openmp_event { CW_OPENMP_EVENTS(CW_OPENMP_EVENT_ID) CW_OMP_NR_EVENTS };
/* clang-format on */

/* Holds no pointer, so that the runtime has nothing to relocate. */
static const struct {
	char text[20];
	enum cw_openmp_role role;
} cw_openmp_events[] = { CW_OPENMP_EVENTS(CW_OPENMP_EVENT_ROW) };

/* Compilers name the body of a parallel region after the function that it was taken from. */
static inline size_t cw_openmp_own_length(const char *function)
{
	static const char *const marks[] = { "._omp_fn", ".omp_outlined", ".omp_task_entry",
		                             " [clone ._omp_fn", " [clone .omp_outlined" };
	size_t length = strlen(function);

	for (size_t i = 0; i < CW_COUNT(marks); i++)
		if (strstr(function, marks[i]))
			length = CW_MIN(length, (size_t)(strstr(function, marks[i]) - function));
	return length;
}
