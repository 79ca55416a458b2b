/* MPI_Init() and MPI_Finalize(), which count as the first and last collectives of the world. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/futex.h"
#include "format/job.h"
#include "runtime/runtime.h"
#include "sources/mpi/messages.h"

/* MPI_MAX_LIBRARY_VERSION_STRING, in the interface where it is larger. */
#define VERSION_BYTES 8192u

struct cw_mpi_library cw_mpi;
struct cw_mpi_keys cw_mpi_keys;
_Atomic bool cw_mpi_is_locked;

void cw_mpi_wait_for_lock(void)
{
	do
		cw_syscall(SYS_sched_yield);
	while (atomic_exchange_explicit(&cw_mpi_is_locked, true, memory_order_acquire));
}

static void define_keys(void)
{
#define DEFINE_ROLE(name, key)                                                                \
	cw_mpi_keys.by_role[CW_MPI_##name] =                                                  \
		cw_values_keys(CW_MPI_##name < CW_MPI_COLLECTIVE ? "peer,tag,comm,bytes," key \
	                                                         : "root,comm,bytes," key);
	CW_MPI_ROLES(DEFINE_ROLE)
	cw_mpi_keys.exchange = cw_values_keys("peer,tag,comm,bytes,sent,source");
	cw_mpi_keys.requests = cw_values_keys("requests");
	cw_mpi_keys.message = cw_values_keys("peer,tag,comm,bytes");
	cw_mpi_keys.transfer = cw_values_keys("peer,comm,bytes");
	cw_mpi_keys.scope = cw_values_keys("comm,bytes");
	cw_mpi_keys.bytes = cw_values_keys("bytes");
}

static void state_facts(uint64_t world)
{
	char text[VERSION_BYTES];
	int rank = 0, size = 0, length;

	cw_mpi.Comm_rank(cw_mpi.world, &rank);
	cw_mpi.Comm_size(cw_mpi.world, &size);
	cw_span_api.set_rank(rank);
	snprintf(text, sizeof(text), "%d", size);
	cw_values_fact(CW_FACT_JOB_SIZE, text);
	snprintf(text, sizeof(text), "%016" PRIx64, world);
	cw_values_fact(CW_FACT_MPI_WORLD, text);
	cw_mpi.Get_library_version(text, &length);
	text[strcspn(text, ",\n")] = 0;
	for (char *tab; (tab = strchr(text, '\t'));)
		*tab = ' ';
	cw_values_fact(CW_FACT_MPI_LIBRARY, text);
}

static int leave_as_collective(int result)
{
	struct cw_mpi_scope *world = cw_mpi_scope_of_comm(cw_mpi.world);

	if (!world)
		return cw_mpi_leave_bare(result);

	struct cw_mpi_message part = { CW_MPI_COLLECTIVE, CW_MPI_NO_RANK,
		                       .number = ++world->nr_collectives };

	cw_values_leave_in_place(CW_MPI_COLLECTIVE_VALUES(&part));
	return result;
}

static bool types_show_size(void)
{
	static const int types[] = { CW_OPEN_MPI_BYTE, CW_OPEN_MPI_DOUBLE };
	bool is_shown = true;

	for (size_t i = 0; i < CW_COUNT(types); i++) {
		cw_mpi_word type = cw_mpi.Type_f2c(types[i]);
		int64_t bytes = -1;

		cw_mpi.Type_size_x(type, &bytes);
		is_shown &= bytes == cw_open_mpi_type_bytes(type);
	}
	return is_shown;
}

/* Asked before MPI starts, since that may set variables. */
static uint64_t identify_world(void)
{
	CW_KEEP_ERRNO;
	struct cw_job job = cw_job_find();

	return job.rank < 0 ? cw_monotonic_ns() : cw_job_identity(&job);
}

int cw_mpi_init(struct cw_mpi_call *call)
{
	uint64_t world = identify_world();
	int result = cw_mpi_call_real(call), level = 0;
	bool is_mpich = cw_mpi.abi.is_mpich;

	if (result)
		return cw_mpi_leave_bare(result);
	cw_mpi.world = is_mpich ? CW_MPICH_WORLD : cw_mpi.Comm_f2c(CW_OPEN_MPI_WORLD);
	cw_mpi.no_comm = is_mpich ? CW_MPICH_NO_COMM : cw_mpi.Comm_f2c(CW_OPEN_MPI_NO_COMM);
	cw_mpi.types_show_size = !is_mpich && types_show_size();
	cw_mpi.Query_thread(&level);
	cw_mpi.has_threads = level == CW_MPI_THREAD_MULTIPLE;
	cw_mpi.is_running = true;
	define_keys();
	state_facts(world);
	return leave_as_collective(0);
}

int cw_mpi_finalize(struct cw_mpi_call *call)
{
	int result = cw_mpi_call_real(call);

	cw_mpi.is_running = false;
	return leave_as_collective(result);
}
