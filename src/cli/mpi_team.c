#include "cli/mpi_team.h"

#include <dlfcn.h>

#include "cli/doctor.h"
#include "format/job.h"
#include "format/mpi_abi.h"

/* MPI counts in ints. */
#define MAX_PIECE_BYTES (UINT64_C(1) << 30)

struct mpi_team {
	struct cw_team team; /* first, for the casts below */
	struct cw_mpi_abi abi;
	cw_mpi_word world, byte;
	int (*sendrecv)(const void *out, int out_count, cw_mpi_word out_type, int to, int out_tag,
	                void *in, int in_count, cw_mpi_word in_type, int from, int in_tag,
	                cw_mpi_word comm, cw_mpi_word status);
	int (*finalize)(void);
};

static const char *const open_mpi_files[] = { "libmpi.so.40", "libmpi.so", NULL };
static const char *const mpich_files[] = { "libmpi.so.12", "libmpich.so.12", "libmpi_cray.so.12",
	                                   "libmpi.so", NULL };

/* NULL if none of the files has that interface. */
static void *open_library(bool is_mpich)
{
	for (const char *const *file = is_mpich ? mpich_files : open_mpi_files; *file; file++) {
		void *library = dlopen(*file, RTLD_LAZY);

		/* Open MPI's own plug-ins may need its symbols. */
		if (library && dlsym(library, is_mpich ? CW_MPICH_MARK : CW_OPEN_MPI_MARK))
			return dlopen(*file, RTLD_LAZY | RTLD_GLOBAL);
		if (library)
			dlclose(library);
	}
	return NULL;
}

/* A failure ends the job, by MPI's own default. */
static void swap_piece(const struct mpi_team *mpi, uint32_t to, const void *out, size_t out_bytes,
                       uint32_t from, void *in, size_t in_bytes)
{
	int nobody = mpi->abi.no_process;

	mpi->sendrecv(out, (int)out_bytes, mpi->byte,
	              to != CW_NO_MEMBER && out_bytes ? (int)to : nobody, 0, in, (int)in_bytes,
	              mpi->byte, from != CW_NO_MEMBER && in_bytes ? (int)from : nobody, 0,
	              mpi->world, mpi->abi.no_status);
}

static void swap(struct cw_team *team, uint32_t to, const cw_buf *out, uint32_t from, cw_buf *in)
{
	const struct mpi_team *mpi = (struct mpi_team *)team;
	size_t to_send = out->count, to_receive = 0;

	swap_piece(mpi, to, &to_send, sizeof(to_send), from, &to_receive, sizeof(to_receive));
	cw_vec_reserve(in, in->count + to_receive);
	while (to_send || to_receive) {
		size_t out_bytes = CW_MIN(to_send, MAX_PIECE_BYTES);
		size_t in_bytes = CW_MIN(to_receive, MAX_PIECE_BYTES);

		swap_piece(mpi, to, out->items + out->count - to_send, out_bytes, from,
		           in->items + in->count, in_bytes);
		in->count += in_bytes;
		to_send -= out_bytes;
		to_receive -= in_bytes;
	}
}

static struct mpi_team *start(void *library, bool is_mpich)
{
	int (*init)(int *, char ***, int, int *) = dlsym(library, "MPI_Init_thread");
	int (*get_rank)(cw_mpi_word, int *) = dlsym(library, "MPI_Comm_rank");
	int (*get_size)(cw_mpi_word, int *) = dlsym(library, "MPI_Comm_size");
	cw_mpi_word (*comm_of)(int) = dlsym(library, "MPI_Comm_f2c");
	cw_mpi_word (*type_of)(int) = dlsym(library, "MPI_Type_f2c");
	struct mpi_team *mpi = cw_new(struct mpi_team);
	int level, rank, size;

	init(NULL, NULL, CW_MPI_THREAD_FUNNELED, &level);
	mpi->abi = cw_mpi_abi_of(is_mpich);
	mpi->world = is_mpich ? CW_MPICH_WORLD : comm_of(CW_OPEN_MPI_WORLD);
	mpi->byte = is_mpich ? CW_MPICH_BYTE : type_of(CW_OPEN_MPI_BYTE);
	mpi->sendrecv = dlsym(library, "MPI_Sendrecv");
	mpi->finalize = dlsym(library, "MPI_Finalize");
	get_rank(mpi->world, &rank);
	get_size(mpi->world, &size);
	mpi->team = (struct cw_team){ (uint32_t)rank, (uint32_t)size, swap };
	return mpi;
}

bool cw_mpi_team_join(struct cw_team **team)
{
	struct cw_job job = cw_job_find();
	/* Of the two, only MPICH speaks the old PMI. */
	bool is_mpich = job.launcher != CW_OPEN_MPI && !getenv("PMIX_RANK");

	*team = NULL;
	if (job.size < 2 || job.launcher == CW_TORCHRUN)
		return true;

	void *library = open_library(is_mpich);

	if (!library && job.launcher != CW_OPEN_MPI)
		library = open_library(is_mpich = true);

	struct mpi_team *mpi = library ? start(library, is_mpich) : NULL;

	if (mpi && mpi->team.size == (uint32_t)job.size) {
		*team = &mpi->team;
		return true;
	}
	cw_mpi_team_leave(mpi ? &mpi->team : NULL);
	if (!job.rank)
		cw_say("rank 0 does all the work: found no MPI library that goes with this "
		       "launcher. "
		       "Put it in LD_LIBRARY_PATH");
	return !job.rank;
}

void cw_mpi_team_leave(struct cw_team *team)
{
	if (team)
		((struct mpi_team *)team)->finalize();
	free(team);
}

void cw_doctor_mpi(struct cw_doctor *doctor)
{
	bool has_open_mpi = open_library(false), has_mpich = !has_open_mpi && open_library(true);

	if (has_open_mpi || has_mpich)
		cw_doctor_tell(doctor, CW_WORKS, "MPI",
		               "%s found. Jobs have been tried on one host only, and srun never",
		               has_open_mpi ? "Open MPI" : "MPICH");
	else
		cw_doctor_tell(
			doctor, CW_ABSENT, "MPI",
			"no library on the loader's path. A program that has its own Open MPI "
			"or MPICH is traced all the same");
}
