/* Point-to-point calls. Messages of one sender, receiver, communicator and tag keep their order. */
#include "sources/mpi/messages.h"

#include "sources/mpi/table.h"

/* Beyond these, new ones get no numbers: a program may have a tag for each step. */
#define MAX_CHANNELS (1u << 19)
/* A smaller message leaves without waiting for its receiver. */
#define EAGER_BYTES 256

struct channel {
	uint64_t key;
	int64_t nr_sent, nr_received;
};

static struct cw_mpi_table channels = { sizeof(struct channel) };

CW_INLINE struct channel *channel_of(const struct cw_mpi_message *message)
{
	uint64_t key = (uint64_t)message->comm * 0x9e3779b97f4a7c15u +
	               ((uint64_t)(message->peer + 1) << 32 | (uint32_t)message->tag);

	if (message->peer < 0)
		return NULL;

	struct channel *channel = cw_mpi_table_find(&channels, key);

	return cw_likely(channel) || channels.count == MAX_CHANNELS
	               ? channel
	               : cw_mpi_table_add(&channels, key);
}

CW_INLINE void give_number(struct cw_mpi_message *message)
{
	struct channel *channel = channel_of(message);

	if (!channel)
		message->number = 0;
	else if (message->role == CW_MPI_SENT)
		message->number = ++channel->nr_sent;
	else if (message->role == CW_MPI_PROBED)
		message->number = channel->nr_received + 1;
	else
		message->number = ++channel->nr_received;
}

static bool is_unnumbered(const struct cw_mpi_message *message)
{
	return message->role == CW_MPI_POSTED && !message->number &&
	       message->peer != CW_MPI_NO_RANK;
}

/*
 * While a posted receive has no number, later ones on its communicator cannot have one either: it
 * may take their message. Those get theirs as they complete.
 */
CW_INLINE size_t *unnumbered_on(const struct cw_mpi_message *message)
{
	static size_t counts[64];

	return &counts[(uint64_t)message->comm % CW_COUNT(counts)];
}

CW_INLINE void begin(struct cw_mpi_message *message)
{
	message->number = 0;
	if (message->role != CW_MPI_POSTED ||
	    (!*unnumbered_on(message) && message->tag != CW_MPI_ANY_TAG))
		give_number(message);
	if (is_unnumbered(message))
		++*unnumbered_on(message);
}

void cw_mpi_message_begin(struct cw_mpi_message *message)
{
	begin(message);
}

void cw_mpi_message_abandon(const struct cw_mpi_message *message)
{
	if (is_unnumbered(message))
		--*unnumbered_on(message);
}

CW_INLINE void take_receipt(struct cw_mpi_message *message, const struct cw_mpi_receipt *receipt)
{
	message->peer = cw_mpi_world_rank(message->group, receipt->source);
	message->tag = receipt->tag;
	message->bytes = receipt->bytes;
}

bool cw_mpi_message_arrive(struct cw_mpi_message *message, const struct cw_mpi_receipt *receipt)
{
	cw_mpi_message_abandon(message);
	message->role = CW_MPI_RECEIVED;
	if (receipt && receipt->is_cancelled) {
		if (message->number)
			channel_of(message)->nr_received--;
		return false;
	}
	if (message->peer == CW_MPI_NO_RANK)
		return false;
	if (receipt)
		take_receipt(message, receipt);
	if (!message->number)
		give_number(message);
	return true;
}

/* From one side's arguments, but for the size. False if the communicator is not known. */
CW_INLINE bool describe(struct cw_mpi_message *message, const struct cw_mpi_call *call,
                        enum cw_mpi_role role)
{
	const struct cw_mpi_scope *scope =
		cw_mpi_scope_of_comm(cw_mpi_handle(cw_mpi_argument(call, CW_ARG_COMM)));
	int side = role == CW_MPI_SENT ? 0 : CW_ARG_OTHER_SIDE;

	if (!scope)
		return false;
	*message = (struct cw_mpi_message){
		.role = role,
		.peer = cw_mpi_world_rank(scope->group, cw_mpi_int(call, CW_ARG_PEER + side)),
		.tag = cw_mpi_int(call, CW_ARG_TAG + side),
		.comm = scope->id,
		.group = scope->group,
	};
	if (message->peer != CW_MPI_NO_RANK && role != CW_MPI_RECEIVED && role != CW_MPI_PROBED)
		message->bytes = cw_mpi_side_bytes(call, side);
	return true;
}

CW_INLINE int begin_message(struct cw_mpi_call *call, enum cw_mpi_role role, bool is_synchronous)
{
	struct cw_mpi_message message;
	int result = cw_mpi_call_real(call);

	if (result)
		return cw_mpi_leave_bare(result);
	cw_mpi_lock();

	bool is_known = describe(&message, call, role);

	if (is_known && role == CW_MPI_SENT)
		give_number(&message);
	else if (is_known)
		begin(&message);
	if (cw_mpi_place(call, CW_ARG_REQUESTS)) {
		if (is_known && message.peer != CW_MPI_NO_RANK &&
		    (role == CW_MPI_POSTED || is_synchronous || message.bytes >= EAGER_BYTES))
			cw_mpi_request_add(call, &message);
		else
			cw_mpi_request_ignore(call);
	}
	cw_mpi_unlock();
	if (!is_known)
		return cw_mpi_leave_bare(0);
	cw_values_leave_in_place(CW_MPI_MESSAGE_VALUES(&message));
	return 0;
}

int cw_mpi_send(struct cw_mpi_call *call)
{
	return begin_message(call, CW_MPI_SENT, false);
}

int cw_mpi_synchronous_send(struct cw_mpi_call *call)
{
	return begin_message(call, CW_MPI_SENT, true);
}

int cw_mpi_post(struct cw_mpi_call *call)
{
	return begin_message(call, CW_MPI_POSTED, false);
}

/* Gives the call a status of ours if the program wants none. */
CW_INLINE int call_with_status(struct cw_mpi_call *call, union cw_mpi_status *status)
{
	unsigned place = cw_mpi_place(call, CW_ARG_STATUS);

	if (place && call->arguments[place] == cw_mpi.abi.no_status)
		call->arguments[place] = (cw_mpi_word)status;
	return cw_mpi_call_real(call);
}

/* A message that was too long has been received all the same. */
CW_INLINE bool has_failed(int result)
{
	return result && (result & 0x7f) != cw_mpi.abi.truncated;
}

CW_INLINE bool describe_found(struct cw_mpi_message *message, const struct cw_mpi_call *call,
                              enum cw_mpi_role role)
{
	if (!describe(message, call, role))
		return false;
	if (message->peer != CW_MPI_NO_RANK) {
		struct cw_mpi_receipt receipt =
			cw_mpi_receipt_at(cw_mpi_argument(call, CW_ARG_STATUS), 0);

		take_receipt(message, &receipt);
		give_number(message);
	}
	return true;
}

CW_INLINE int find_message(struct cw_mpi_call *call, enum cw_mpi_role role)
{
	struct cw_mpi_message message;
	union cw_mpi_status status;
	int result = call_with_status(call, &status);

	if (has_failed(result) || cw_mpi_found_nothing(call))
		return cw_mpi_leave_bare(result);
	cw_mpi_lock();

	bool is_known = describe_found(&message, call, role);

	cw_mpi_unlock();
	if (!is_known)
		return cw_mpi_leave_bare(result);
	cw_values_leave_in_place(CW_MPI_MESSAGE_VALUES(&message));
	return result;
}

int cw_mpi_receive(struct cw_mpi_call *call)
{
	return find_message(call, CW_MPI_RECEIVED);
}

int cw_mpi_probe(struct cw_mpi_call *call)
{
	return find_message(call, CW_MPI_PROBED);
}

static bool describe_exchange(const struct cw_mpi_call *call, struct cw_mpi_message *sent,
                              struct cw_mpi_message *other)
{
	if (!describe(sent, call, CW_MPI_SENT))
		return false;
	give_number(sent);
	if (!cw_mpi_place(call, CW_ARG_REQUESTS))
		return describe_found(other, call, CW_MPI_RECEIVED);
	if (!describe(other, call, CW_MPI_POSTED))
		return false;
	cw_mpi_message_begin(other);

	struct cw_mpi_request *request = cw_mpi_request_add(call, other);

	/* MPICH leaves the status of such a request unset. */
	if (request)
		request->has_status = false;
	return true;
}

int cw_mpi_exchange(struct cw_mpi_call *call)
{
	struct cw_mpi_message sent, other;
	union cw_mpi_status status;
	int result = call_with_status(call, &status);

	if (has_failed(result))
		return cw_mpi_leave_bare(result);
	cw_mpi_lock();

	bool is_known = describe_exchange(call, &sent, &other);

	cw_mpi_unlock();
	if (!is_known)
		return cw_mpi_leave_bare(result);
	if (other.peer != CW_MPI_NO_RANK)
		cw_values_note_in_place(call->function->name, CW_MPI_MESSAGE_VALUES(&other));
	cw_values_leave_in_place(CW_MPI_VALUES(cw_mpi_keys.exchange, sent.peer, sent.tag, sent.comm,
	                                       sent.bytes, sent.number, other.peer));
	return result;
}

int cw_mpi_prepare(struct cw_mpi_call *call)
{
	struct cw_mpi_message message;
	int result = cw_mpi_call_real(call);

	if (result)
		return cw_mpi_leave_bare(result);
	cw_mpi_lock();

	bool is_known = describe(&message, call,
	                         cw_mpi_place(call, CW_ARG_SOURCE) ? CW_MPI_POSTED : CW_MPI_SENT);
	struct cw_mpi_request *request = is_known ? cw_mpi_request_add(call, &message) : NULL;

	if (request) {
		request->is_persistent = true;
		request->is_active = false;
	}
	cw_mpi_unlock();
	if (!is_known)
		return cw_mpi_leave_bare(0);
	cw_values_leave_in_place(CW_MPI_VALUES(cw_mpi_keys.message, message.peer, message.tag,
	                                       message.comm, message.bytes));
	return 0;
}
