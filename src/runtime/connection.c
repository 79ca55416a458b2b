#include "runtime/connection.h"

#include <errno.h>
#include <sys/time.h>

#include "runtime/runtime.h"

/* A recorder that is stopped must not stop the program for good. */
#define TIMEOUT_S 10

/* Returns the connected socket, or -errno. */
static int send_request(enum cw_request_kind kind, int fd)
{
	struct cw_request request = { .version = CW_ARENA_VERSION,
		                      .kind = kind,
		                      .image = cw_runtime.image };
	struct timeval timeout = { .tv_sec = TIMEOUT_S };
	struct sockaddr_un address;
	socklen_t length = cw_handshake_address(cw_runtime.run_value, &address);
	int socket = (int)cw_syscall(SYS_socket, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC);
	int result;

	if (socket < 0)
		return socket;
	memcpy(request.token, cw_runtime.run_value + CW_SOCKET_NAME_CHARS, CW_TOKEN_CHARS);
	cw_syscall(SYS_setsockopt, socket, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof(timeout));
	cw_syscall(SYS_setsockopt, socket, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof(timeout));
	do
		result = (int)cw_syscall(SYS_connect, socket, &address, length);
	while (result == -EINTR);
	if (!result)
		result = cw_handshake_send(socket, &request, sizeof(request), fd);
	if (result)
		cw_syscall(SYS_close, socket);
	return result ? result : socket;
}

int cw_connection_map_arena(void)
{
	int socket = send_request(CW_REQUEST_ARENA, -1), fd;
	uint32_t nr_pages;

	if (socket < 0)
		return socket;

	int result = cw_handshake_receive(socket, &nr_pages, sizeof(nr_pages), &fd);

	cw_syscall(SYS_close, socket);
	if (!result)
		result = cw_arena_map(&cw_runtime.arena, fd, nr_pages);
	if (fd >= 0)
		cw_syscall(SYS_close, fd);
	return result;
}

int cw_connection_announce(int fd)
{
	int socket = send_request(CW_REQUEST_ANNOUNCE, fd);

	return socket < 0 ? socket : (int)cw_syscall(SYS_close, socket);
}
