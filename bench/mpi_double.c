/*
 * Enough of MPICH's interface for examples/stencil.c, with no communication. It lets one machine
 * record the ranks of a large job one after another.
 */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

#ifndef MPICH
#error "This needs the mpi.h of MPICH"
#endif

#define TWIN(name) extern __typeof__(MPI_##name) MPI_##name __attribute__((alias("PMPI_" #name)))

static MPI_Status pending[8];
static int nr_pending;

int MPIR_Dup_fn(MPI_Comm comm, int key, void *state, void *in, void *out, int *flag)
{
	return 0;
}

static int number(const char *name)
{
	const char *text = getenv(name);

	return text ? (int)strtol(text, NULL, 10) : 0;
}

int PMPI_Init(int *argc, char ***argv)
{
	return 0;
}
int PMPI_Init_thread(int *argc, char ***argv, int wanted, int *given)
{
	*given = wanted;
	return 0;
}
int PMPI_Finalize(void)
{
	return 0;
}
int PMPI_Abort(MPI_Comm comm, int status)
{
	exit(status);
}
double PMPI_Wtime(void)
{
	return 0;
}
int PMPI_Query_thread(int *level)
{
	*level = MPI_THREAD_FUNNELED;
	return 0;
}
int PMPI_Comm_rank(MPI_Comm comm, int *rank)
{
	*rank = number("PMI_RANK");
	return 0;
}
int PMPI_Comm_size(MPI_Comm comm, int *size)
{
	*size = number("PMI_SIZE");
	return 0;
}
int PMPI_Group_size(MPI_Group group, int *size)
{
	return PMPI_Comm_size(MPI_COMM_WORLD, size);
}
int PMPI_Get_library_version(char *text, int *length)
{
	*length = (int)(stpcpy(text, "a double") - text);
	return 0;
}

int PMPI_Irecv(void *buffer, int count, MPI_Datatype type, int source, int tag, MPI_Comm comm,
               MPI_Request *request)
{
	pending[ *request = ++nr_pending] =
		(MPI_Status){ count * (int)sizeof(double), .MPI_SOURCE = source, .MPI_TAG = tag };
	return 0;
}

int PMPI_Isend(const void *buffer, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm,
               MPI_Request *request)
{
	*request = ++nr_pending;
	return 0;
}

int PMPI_Waitall(int count, MPI_Request requests[], MPI_Status statuses[])
{
	for (int i = 0; i < count; i++)
		statuses[i] = pending[requests[i]];
	nr_pending = 0;
	return 0;
}

int PMPI_Allreduce(const void *own, void *all, int count, MPI_Datatype type, MPI_Op op,
                   MPI_Comm comm)
{
	memcpy(all, own, (size_t)count * sizeof(double));
	return 0;
}

TWIN(Init_thread);
TWIN(Finalize);
TWIN(Abort);
TWIN(Wtime);
TWIN(Comm_rank);
TWIN(Comm_size);
TWIN(Irecv);
TWIN(Isend);
TWIN(Waitall);
TWIN(Allreduce);

/* Causeway looks for these, but needs no answer from them about MPI_COMM_WORLD. */
#define SILENT(name) \
	int silent_##name(void) __asm__("PMPI_" #name) __attribute__((alias("PMPI_Finalize")))

SILENT(Cartdim_get);
SILENT(Comm_group);
SILENT(Comm_remote_group);
SILENT(Comm_test_inter);
SILENT(Dist_graph_neighbors_count);
SILENT(Graph_neighbors_count);
SILENT(Group_free);
SILENT(Group_translate_ranks);
SILENT(Topo_test);
SILENT(Type_size_x);
