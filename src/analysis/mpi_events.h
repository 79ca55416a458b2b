/* The part that each MPI call plays in a message or a collective, from its annotations. */
#pragma once

#include "format/mpi_values.h"
#include "trace/selection.h"

/* A call may play several. The times and names are the call's. */
struct cw_mpi_event {
	uint64_t key; /* the same for all parts of one message or collective */
	uint64_t start_ns, end_ns;
	uint32_t track, name, parent;
	uint32_t role; /* enum cw_mpi_role */
	bool has_root, is_root;
	bool is_barrier; /* nobody can leave it before all have come */
	bool is_edge;    /* MPI_Init() or MPI_Finalize() */
};

bool cw_trace_has_mpi(const struct cw_trace *trace);
/* In no order. Returns the number of messages that had no number to be matched by. */
uint64_t cw_mpi_read_events(const struct cw_selection *selection,
                            void (*take)(void *context, const struct cw_mpi_event *event),
                            void *context);

static inline uint32_t cw_mpi_process_of(const struct cw_trace *trace,
                                         const struct cw_mpi_event *event)
{
	return trace->tracks.items[event->track].process;
}
