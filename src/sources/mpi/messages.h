/* Numbering messages, and remembering those that a request stands for. All of it needs the lock. */
#pragma once

#include "sources/mpi/call.h"

/* Or a non-blocking collective, whose root is the peer. */
struct cw_mpi_message {
	enum cw_mpi_role role;
	int peer, tag;
	int64_t comm, bytes, number;
	const struct cw_mpi_group *group;
};

struct cw_mpi_request {
	uint64_t handle;
	uint64_t serial; /* tells it from a later one with that handle */
	struct cw_mpi_message message;
	bool is_persistent, is_active;
	bool has_status; /* that says what was received */
};

/* Gives a message that is sent or posted its number, if that can be known yet. */
void cw_mpi_message_begin(struct cw_mpi_message *message);
/* Makes a posted one a received one. False if no message came. `receipt` may be NULL. */
bool cw_mpi_message_arrive(struct cw_mpi_message *message, const struct cw_mpi_receipt *receipt);
/* For a posted one whose end will not be seen. */
void cw_mpi_message_abandon(const struct cw_mpi_message *message);

/* NULL if there is no memory. */
struct cw_mpi_request *cw_mpi_request_add(const struct cw_mpi_call *call,
                                          const struct cw_mpi_message *message);
/* For a new request of which there is nothing to tell. */
void cw_mpi_request_ignore(const struct cw_mpi_call *call);
void cw_mpi_requests_end_thread(void);

#define CW_MPI_MESSAGE_VALUES(message)                                                       \
	CW_MPI_VALUES(cw_mpi_keys.by_role[(message)->role], (message)->peer, (message)->tag, \
	              (message)->comm, (message)->bytes, (message)->number)
#define CW_MPI_COLLECTIVE_VALUES(message)                                                     \
	CW_MPI_VALUES(cw_mpi_keys.by_role[(message)->role], (message)->peer, (message)->comm, \
	              (message)->bytes, (message)->number)
