#include "trace/recorder_link.h"

#include <poll.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "trace/recording.h"

/* Once the patience for all files is spent, each recorder still gets this long. */
#define LEAST_PATIENCE_NS (20 * CW_NS_PER_MS)

bool cw_recorder_holds(int fd)
{
	if (flock(fd, LOCK_SH | LOCK_NB))
		return errno == EWOULDBLOCK;
	flock(fd, LOCK_UN);
	return false;
}

static void copy_blob(struct cw_cursor *in, void *to, size_t capacity)
{
	struct cw_cursor blob = cw_read_blob(in);

	memcpy(to, blob.at, CW_MIN(cw_cursor_left(&blob), capacity));
}

static void take_entry(uint64_t kind, struct cw_cursor in, struct cw_recorder_address *address)
{
	if (kind == CW_ENTRY_STEERING) {
		copy_blob(&in, address->name, CW_SOCKET_NAME_CHARS);
		copy_blob(&in, address->key, sizeof(address->key));
	} else if (kind == CW_ENTRY_RUN) {
		for (int skipped = 0; skipped < 4; skipped++)
			cw_read_varint(&in);
		address->rank = (int32_t)(cw_read_varint(&in) - 1);
		cw_read_blob(&in);
		copy_blob(&in, address->host, sizeof(address->host) - 1);
	}
}

bool cw_recorder_address_read(int fd, struct cw_recorder_address *address)
{
	struct cw_chunk_reader reader = { 0 };
	struct cw_file_header header;
	bool is_whole = !cw_file_read_at(fd, &header, sizeof(header), 0) &&
	                cw_chunk_read(&reader, fd, header.header_bytes);

	*address = (struct cw_recorder_address){ .rank = -1 };
	for (struct cw_cursor in = cw_buf_cursor(&reader.raw); is_whole && cw_cursor_left(&in);) {
		uint64_t kind = cw_read_varint(&in);

		take_entry(kind, cw_read_blob(&in), address);
	}
	cw_chunk_reader_free(&reader);
	return is_whole;
}

/* Anyone can take the name once it is free, and must not be told the key or be believed. */
static bool is_owners(int socket, int fd)
{
	struct ucred peer;
	socklen_t size = sizeof(peer);
	struct stat status;

	return !getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) && !fstat(fd, &status) &&
	       (peer.uid == status.st_uid || peer.uid == geteuid() || !peer.uid);
}

int cw_recorder_ask(int fd, const struct cw_recorder_address *address, enum cw_steering_verb verb)
{
	struct cw_steering_request request = { .verb = verb };
	struct sockaddr_un place;
	socklen_t length = cw_handshake_address(address->name, &place);
	int link = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

	if (link < 0)
		return -errno;

	int result = connect(link, (struct sockaddr *)&place, length) ? -errno
	             : is_owners(link, fd)                            ? 0
	                                                              : -ECONNREFUSED;

	if (result) {
		close(link);
		return result;
	}
	/* If this fails we have been refused, and the reply says why. */
	memcpy(request.key, address->key, sizeof(request.key));
	cw_handshake_send(link, &request, sizeof(request), -1);
	return link;
}

int cw_recorder_reply(int socket, uint64_t deadline_ns, struct cw_steering_reply *reply, int *fd)
{
	struct timespec timeout = cw_timespec_of(cw_excess(deadline_ns, cw_monotonic_ns()));

	*fd = -1;
	if (!ppoll(&(struct pollfd){ socket, POLLIN, 0 }, 1, &timeout, NULL))
		return -ETIMEDOUT;

	int result = cw_handshake_receive(socket, reply, sizeof(*reply), fd);

	/* A refusal leaves our request unread, which the kernel tells of first. */
	if (result == -ECONNRESET)
		result = cw_handshake_receive(socket, reply, sizeof(*reply), fd);
	reply->text[sizeof(reply->text) - 1] = 0;
	return result;
}

bool cw_recorder_catches_up(int fd, uint64_t deadline_ns)
{
	struct cw_recorder_address address;
	struct cw_steering_reply reply;
	int link = cw_recorder_address_read(fd, &address)
	                   ? cw_recorder_ask(fd, &address, CW_STEER_FLUSH)
	                   : -1;
	int attached = -1;

	if (link < 0)
		return false;
	deadline_ns = CW_MAX(deadline_ns, cw_monotonic_ns() + LEAST_PATIENCE_NS);

	bool runs_on = !cw_recorder_reply(link, deadline_ns, &reply, &attached) &&
	               reply.answer != CW_ANSWER_ENDING;

	if (attached >= 0)
		close(attached);
	close(link);
	return runs_on;
}
