#include "format/handshake.h"

#include <errno.h>
#include <string.h>

#include "base/cpu.h"

union fd_message {
	struct cmsghdr header;
	char bytes[CMSG_SPACE(sizeof(int))];
};

bool cw_secrets_match(const char *a, const char *b)
{
	unsigned difference = 0;

	for (size_t i = 0; i < CW_TOKEN_CHARS; i++)
		difference |= (unsigned)(a[i] ^ b[i]);
	return !difference;
}

socklen_t cw_handshake_address(const char *run_value, struct sockaddr_un *address)
{
	static const char prefix[] = "\0causeway-";
	size_t length = sizeof(prefix) - 1;

	*address = (struct sockaddr_un){ .sun_family = AF_UNIX };
	memcpy(address->sun_path, prefix, length);
	memcpy(address->sun_path + length, run_value, CW_SOCKET_NAME_CHARS);
	return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + length + CW_SOCKET_NAME_CHARS);
}

static int transfer(long call, int socket, struct msghdr *header, int flags)
{
	long result;

	do
		result = cw_syscall(call, socket, header, flags);
	while (result == -EINTR);
	if (result < 0)
		return (int)result;
	return (size_t)result == header->msg_iov->iov_len ? 0 : -EPROTO;
}

int cw_handshake_send(int socket, const void *message, size_t size, int fd)
{
	struct iovec part = { (void *)message, size };
	struct msghdr header = { .msg_iov = &part, .msg_iovlen = 1 };
	union fd_message control = { .bytes = { 0 } };

	if (fd >= 0) {
		control.header.cmsg_len = CMSG_LEN(sizeof(fd));
		control.header.cmsg_level = SOL_SOCKET;
		control.header.cmsg_type = SCM_RIGHTS;
		memcpy(CMSG_DATA(&control.header), &fd, sizeof(fd));
		header.msg_control = &control;
		header.msg_controllen = sizeof(control);
	}
	return transfer(SYS_sendmsg, socket, &header, MSG_NOSIGNAL);
}

int cw_handshake_receive(int socket, void *message, size_t size, int *fd)
{
	struct iovec part = { message, size };
	union fd_message control = { .bytes = { 0 } };
	/* Room for exactly one descriptor: the kernel closes any more. */
	struct msghdr header = { .msg_iov = &part,
		                 .msg_iovlen = 1,
		                 .msg_control = &control,
		                 .msg_controllen = CMSG_LEN(sizeof(*fd)) };
	int result = transfer(SYS_recvmsg, socket, &header, MSG_CMSG_CLOEXEC);

	*fd = -1;
	if (control.header.cmsg_level == SOL_SOCKET && control.header.cmsg_type == SCM_RIGHTS)
		memcpy(fd, CMSG_DATA(&control.header), sizeof(*fd));
	return result;
}
