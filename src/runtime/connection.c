#include "runtime/connection.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/time.h>

#include "runtime/stream.h"

/* A recorder that is stopped must not stop the program for good. */
#define TIMEOUT_S 10
/* While it shows signs of life, a plan may take this long. */
#define PLAN_TIMEOUT_S 600

/* Returns the connected socket, or -errno. */
static int send_request(struct cw_request request, int fd)
{
	struct timeval timeout = { .tv_sec = TIMEOUT_S };
	struct sockaddr_un address;
	socklen_t length = cw_handshake_address(cw_runtime.run_value, &address);
	int socket = (int)cw_syscall(SYS_socket, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC);
	int result;

	if (socket < 0)
		return socket;
	request.version = CW_ARENA_VERSION;
	request.image = cw_runtime.image;
	memcpy(request.token, cw_run_token(cw_runtime.run_value), CW_TOKEN_CHARS);
	cw_syscall(SYS_setsockopt, socket, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof(timeout));
	cw_syscall(SYS_setsockopt, socket, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof(timeout));
	do
		result = (int)cw_syscall(SYS_connect, socket, &address, length);
	while (result == -EINTR);
	/* While the recorder lives, nobody else can have its socket's name. */
	if (!result && request.kind != CW_REQUEST_ARENA && cw_recorder_is_gone())
		result = -ECONNREFUSED;
	if (!result)
		result = cw_handshake_send(socket, &request, sizeof(request), fd);
	if (result)
		cw_syscall(SYS_close, socket);
	return result ? result : socket;
}

int cw_connection_map_arena(void)
{
	int socket = send_request((struct cw_request){ .kind = CW_REQUEST_ARENA }, -1), fd;

	if (socket < 0)
		return socket;

	int result = cw_handshake_receive(socket, &cw_grant, sizeof(cw_grant), &fd);

	cw_syscall(SYS_close, socket);
	if (!result &&
	    !cw_secrets_match(cw_grant.countersign, cw_run_countersign(cw_runtime.run_value)))
		result = -EPERM;
	if (!result)
		result = cw_arena_map(&cw_runtime.arena, fd, cw_grant.nr_pages);
	if (fd >= 0)
		cw_syscall(SYS_close, fd);
	return result;
}

int cw_connection_announce(int fd)
{
	int socket = send_request((struct cw_request){ .kind = CW_REQUEST_ANNOUNCE }, fd);

	return socket < 0 ? socket : (int)cw_syscall(SYS_close, socket);
}

int cw_connection_ask_plan(uint32_t module, bool is_executable, int module_fd,
                           const struct cw_plan **plan)
{
	/* The drain count at which we gave up, plus 1: one time-out is enough for each stall. */
	static uint64_t abandoned;
	const struct cw_control *control = cw_runtime.control;
	struct cw_request request = { .kind = CW_REQUEST_PLAN,
		                      .module = module,
		                      .is_executable = is_executable };
	uint32_t drains = control->drains;
	int socket =
		abandoned == (uint64_t)drains + 1 ? -ETIMEDOUT : send_request(request, module_fd);
	int fd, result, waited_s = 0;
	uint64_t size;

	if (socket < 0)
		return socket;
	do {
		drains = control->drains;
		result = cw_handshake_receive(socket, &size, sizeof(size), &fd);
		waited_s += TIMEOUT_S;
	} while (result == -EAGAIN && control->drains != drains && waited_s < PLAN_TIMEOUT_S);
	cw_syscall(SYS_close, socket);
	if (result == -EAGAIN)
		abandoned = (uint64_t)drains + 1;
	if (!result && size) {
		long address = cw_syscall(SYS_mmap, NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);

		if (address < 0)
			result = (int)address;
		else
			*plan = (const struct cw_plan *)address;
	}
	if (fd >= 0)
		cw_syscall(SYS_close, fd);
	return result;
}
