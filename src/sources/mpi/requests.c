/* The calls that start and complete requests. Each request leaves a note within the call's span. */
#include "base/futex.h"
#include "runtime/runtime.h"
#include "sources/mpi/messages.h"
#include "sources/mpi/table.h"

struct completion {
	const struct cw_mpi_call *call;
	/* Their handles; or whole copies, if another thread may get a handle once MPI is done with
	 * it. */
	struct cw_mpi_request *requests;
	cw_mpi_word statuses;
	int64_t nr_notes;
};

static struct cw_mpi_table requests = { sizeof(struct cw_mpi_request) };
static uint64_t last_serial;

static CW_THREAD_LOCAL void *scratch;
static CW_THREAD_LOCAL size_t scratch_bytes;

static cw_mpi_word handle_of(const struct cw_mpi_call *call, size_t index)
{
	return cw_mpi_handle_at(cw_mpi_argument(call, CW_ARG_REQUESTS), index);
}

static size_t count_requests(const struct cw_mpi_call *call)
{
	int count =
		cw_mpi_place(call, CW_ARG_NR_REQUESTS) ? cw_mpi_int(call, CW_ARG_NR_REQUESTS) : 1;

	return count > 0 && cw_mpi_argument(call, CW_ARG_REQUESTS) ? (size_t)count : 0;
}

struct cw_mpi_request *cw_mpi_request_add(const struct cw_mpi_call *call,
                                          const struct cw_mpi_message *message)
{
	struct cw_mpi_request *request = cw_mpi_table_add(&requests, handle_of(call, 0));

	if (request)
		*request = (struct cw_mpi_request){ request->handle, ++last_serial, *message,
			                            .is_active = true,
			                            .has_status = message->role == CW_MPI_POSTED };
	return request;
}

void cw_mpi_request_ignore(const struct cw_mpi_call *call)
{
	struct cw_mpi_request *request = cw_mpi_table_find(&requests, handle_of(call, 0));

	if (request)
		cw_mpi_table_remove(&requests, request);
}

int cw_mpi_free_request(struct cw_mpi_call *call)
{
	cw_mpi_lock();

	struct cw_mpi_request *request =
		count_requests(call) ? cw_mpi_table_find(&requests, handle_of(call, 0)) : NULL;

	if (request && request->is_active)
		cw_mpi_message_abandon(&request->message);
	if (request)
		cw_mpi_table_remove(&requests, request);
	cw_mpi_unlock();
	return cw_mpi_leave_bare(cw_mpi_call_real(call));
}

CW_INLINE void add_note(struct completion *completion, const struct cw_mpi_message *message)
{
	if (message->role == CW_MPI_FINISHED)
		cw_values_note_in_place(completion->call->function->name,
		                        CW_MPI_COLLECTIVE_VALUES(message));
	else
		cw_values_note_in_place(completion->call->function->name,
		                        CW_MPI_MESSAGE_VALUES(message));
	completion->nr_notes++;
}

CW_INLINE int leave(const struct completion *completion, int result)
{
	if (!completion->nr_notes)
		return cw_mpi_leave_bare(result);
	cw_values_leave_in_place(CW_MPI_VALUES(cw_mpi_keys.requests, completion->nr_notes));
	return result;
}

int cw_mpi_start(struct cw_mpi_call *call)
{
	struct completion completion = { call };
	int result = cw_mpi_call_real(call);

	cw_mpi_lock();
	for (size_t i = 0; !result && i < count_requests(call); i++) {
		struct cw_mpi_request *request = cw_mpi_table_find(&requests, handle_of(call, i));

		if (request && request->is_persistent && request->message.peer != CW_MPI_NO_RANK) {
			request->is_active = true;
			cw_mpi_message_begin(&request->message);
			add_note(&completion, &request->message);
		}
	}
	cw_mpi_unlock();
	return leave(&completion, result);
}

void cw_mpi_requests_end_thread(void)
{
	if (scratch)
		cw_syscall(SYS_munmap, scratch, scratch_bytes);
	scratch = NULL;
	scratch_bytes = 0;
}

static CW_COLD bool enlarge_scratch(size_t bytes)
{
	cw_mpi_requests_end_thread();
	bytes = cw_round_up(2 * bytes, CW_PAGE_BYTES);
	scratch = cw_runtime_pages(bytes);
	scratch_bytes = scratch ? bytes : 0;
	return scratch;
}

static void copy_requests(struct completion *completion, size_t count)
{
	cw_mpi_lock();
	for (struct cw_mpi_request *copy = completion->requests;
	     copy < completion->requests + count; copy++) {
		const struct cw_mpi_request *request = cw_mpi_table_find(&requests, copy->handle);

		*copy = request ? *request : (struct cw_mpi_request){ copy->handle };
	}
	cw_mpi_unlock();
}

/* Gives the call statuses of ours if it has none. False if there is nothing to follow. */
CW_INLINE bool prepare_completion(struct completion *completion, struct cw_mpi_call *call,
                                  size_t count)
{
	size_t bytes = count * (sizeof(struct cw_mpi_request) + sizeof(union cw_mpi_status));
	unsigned place = cw_mpi_place(call, CW_ARG_STATUS) + cw_mpi_place(call, CW_ARG_STATUSES);

	if (!count || (bytes > scratch_bytes && !enlarge_scratch(bytes)))
		return false;
	completion->requests = scratch;
	for (size_t i = 0; i < count; i++)
		completion->requests[i].handle = handle_of(call, i);
	if (cw_mpi.has_threads)
		copy_requests(completion, count);
	if (call->arguments[place] == cw_mpi.abi.no_status)
		call->arguments[place] = (cw_mpi_word)(completion->requests + count);
	completion->statuses = call->arguments[place];
	return true;
}

CW_INLINE void note_end(struct completion *completion, struct cw_mpi_request *request,
                        size_t status_index)
{
	struct cw_mpi_message *message = &request->message;
	enum cw_mpi_role role = message->role;
	struct cw_mpi_receipt receipt;

	if (request->has_status)
		receipt = cw_mpi_receipt_at(completion->statuses, status_index);
	if (role != CW_MPI_POSTED)
		message->role = role == CW_MPI_SENT ? CW_MPI_DELIVERED : CW_MPI_FINISHED;
	if (role != CW_MPI_POSTED ||
	    cw_mpi_message_arrive(message, request->has_status ? &receipt : NULL))
		add_note(completion, message);
}

CW_INLINE void finish(struct completion *completion, size_t index, size_t status_index)
{
	struct cw_mpi_request *copy = &completion->requests[index];
	struct cw_mpi_request *request = cw_mpi_table_find(&requests, copy->handle);

	if (cw_mpi.has_threads && (!request || request->serial != copy->serial)) {
		/* Sends that were complete at once may all share one handle. */
		if (copy->is_active && copy->message.role != CW_MPI_SENT)
			note_end(completion, copy, status_index);
	} else if (request && request->is_active && request->is_persistent) {
		*copy = *request;
		request->is_active = false;
		note_end(completion, copy, status_index);
	} else if (request && request->is_active) {
		note_end(completion, request, status_index);
		cw_mpi_table_remove(&requests, request);
	}
}

CW_INLINE void finish_completed(struct completion *completion, size_t count, bool has_failed)
{
	const struct cw_mpi_call *call = completion->call;
	const int *indices = (const int *)cw_mpi_argument(call, CW_ARG_INDICES);
	const int *nr_indices = (const int *)cw_mpi_argument(call, CW_ARG_NR_INDICES);
	size_t nr_done = !indices ? count : nr_indices ? (size_t)CW_MAX(*nr_indices, 0) : 1;

	cw_mpi_lock();
	for (size_t i = 0; i < CW_MIN(nr_done, count); i++) {
		size_t index = indices ? (size_t)indices[i] : i;

		/* After a failure, those that MPI has freed are complete. */
		if (index < count &&
		    (!has_failed || handle_of(call, index) != completion->requests[index].handle))
			finish(completion, index, i);
	}
	cw_mpi_unlock();
}

int cw_mpi_complete(struct cw_mpi_call *call)
{
	struct completion completion = { call };
	size_t count = count_requests(call);
	bool is_followed = prepare_completion(&completion, call, count);
	int result = cw_mpi_call_real(call);

	if (is_followed && !cw_mpi_found_nothing(call))
		finish_completed(&completion, count, result);
	return leave(&completion, result);
}
