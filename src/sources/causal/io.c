/* The calls that wait for descriptors or for time. */
#include <mqueue.h>
#include <poll.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/msg.h>
#include <sys/select.h>
#include <sys/sem.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <threads.h>
#include <unistd.h>

#include "runtime/newer_libc.h"
#include "sources/causal/wrappers.h"

/* Reading wakes a writer, as writing wakes a reader. */
#define TRANSFER(type, name, parameters, arguments)                                              \
	CW_WRAP_WAIT(type, name, parameters, arguments, false, CW_WAITS_FOR_IO, CW_WAITS_FOR_IO, \
	             CW_ANY_DESCRIPTOR, NULL)

/* What only a disk can keep waiting. */
#define STORAGE(type, name, parameters, arguments)                                               \
	CW_WRAP_WAIT(type, name, parameters, arguments, false, CW_WAITS_FOR_IO, CW_WAITS_FOR_IO, \
	             NULL, NULL)

#define POLL(name, parameters, arguments)                                                       \
	CW_WRAP_WAIT(int, name, parameters, arguments, false, CW_WAITS_FOR_IO, CW_WAITS_FOR_IO, \
	             NULL, result ? CW_ANY_DESCRIPTOR : NULL)

#define SLEEP(type, name, parameters, arguments)                                  \
	CW_WRAP_WAIT(type, name, parameters, arguments, false, CW_WAITS_FOR_TIME, \
	             CW_WAITS_FOR_TIME, NULL, NULL)

typedef const struct timespec *length;

/* What fortified programs call. */
ssize_t __read_chk(int fd, void *data, size_t size, size_t room);
ssize_t __recv_chk(int fd, void *data, size_t size, size_t room, int flags);
int __poll_chk(struct pollfd *fds, nfds_t count, int timeout, size_t room);

/* clang-format off */
TRANSFER(ssize_t, read, (int fd, void *data, size_t size), (fd, data, size))
TRANSFER(ssize_t, __read_chk, (int fd, void *data, size_t size, size_t room), (fd, data, size, room))
TRANSFER(ssize_t, readv, (int fd, const struct iovec *parts, int count), (fd, parts, count))
TRANSFER(ssize_t, write, (int fd, const void *data, size_t size), (fd, data, size))
TRANSFER(ssize_t, writev, (int fd, const struct iovec *parts, int count), (fd, parts, count))
TRANSFER(ssize_t, recv, (int fd, void *data, size_t size, int flags), (fd, data, size, flags))
TRANSFER(ssize_t, __recv_chk, (int fd, void *data, size_t size, size_t room, int flags), (fd, data, size, room, flags))
TRANSFER(ssize_t, recvfrom, (int fd, void *data, size_t size, int flags, __SOCKADDR_ARG from, socklen_t *from_size), (fd, data, size, flags, from, from_size))
TRANSFER(ssize_t, recvmsg, (int fd, struct msghdr *message, int flags), (fd, message, flags))
TRANSFER(ssize_t, send, (int fd, const void *data, size_t size, int flags), (fd, data, size, flags))
TRANSFER(ssize_t, sendto, (int fd, const void *data, size_t size, int flags, __CONST_SOCKADDR_ARG to, socklen_t to_size), (fd, data, size, flags, to, to_size))
TRANSFER(ssize_t, sendmsg, (int fd, const struct msghdr *message, int flags), (fd, message, flags))
TRANSFER(int, recvmmsg, (int fd, struct mmsghdr *messages, unsigned count, int flags, struct timespec *timeout), (fd, messages, count, flags, timeout))
TRANSFER(int, sendmmsg, (int fd, struct mmsghdr *messages, unsigned count, int flags), (fd, messages, count, flags))
TRANSFER(ssize_t, sendfile, (int to, int from, off_t *offset, size_t size), (to, from, offset, size))
TRANSFER(int, accept, (int fd, __SOCKADDR_ARG from, socklen_t *from_size), (fd, from, from_size))
TRANSFER(int, accept4, (int fd, __SOCKADDR_ARG from, socklen_t *from_size, int flags), (fd, from, from_size, flags))
TRANSFER(int, connect, (int fd, __CONST_SOCKADDR_ARG to, socklen_t to_size), (fd, to, to_size))
TRANSFER(int, shutdown, (int fd, int how), (fd, how))
TRANSFER(int, close, (int fd), (fd))
TRANSFER(int, fflush, (FILE *stream), (stream))
TRANSFER(int, eventfd_read, (int fd, eventfd_t *value), (fd, value))
TRANSFER(int, eventfd_write, (int fd, eventfd_t value), (fd, value))
TRANSFER(int, mq_send, (mqd_t queue, const char *data, size_t size, unsigned priority), (queue, data, size, priority))
TRANSFER(ssize_t, mq_receive, (mqd_t queue, char *data, size_t size, unsigned *priority), (queue, data, size, priority))
TRANSFER(int, msgsnd, (int id, const void *data, size_t size, int flags), (id, data, size, flags))
TRANSFER(ssize_t, msgrcv, (int id, void *data, size_t size, long type, int flags), (id, data, size, type, flags))
TRANSFER(int, semop, (int id, struct sembuf *changes, size_t count), (id, changes, count))

STORAGE(ssize_t, pread, (int fd, void *data, size_t size, off_t offset), (fd, data, size, offset))
STORAGE(ssize_t, pread64, (int fd, void *data, size_t size, off_t offset), (fd, data, size, offset))
STORAGE(ssize_t, pwrite, (int fd, const void *data, size_t size, off_t offset), (fd, data, size, offset))
STORAGE(ssize_t, pwrite64, (int fd, const void *data, size_t size, off_t offset), (fd, data, size, offset))
STORAGE(int, fsync, (int fd), (fd))
STORAGE(int, fdatasync, (int fd), (fd))

POLL(poll, (struct pollfd *fds, nfds_t count, int timeout), (fds, count, timeout))
POLL(__poll_chk, (struct pollfd *fds, nfds_t count, int timeout, size_t room), (fds, count, timeout, room))
POLL(ppoll, (struct pollfd *fds, nfds_t count, length timeout, const sigset_t *mask), (fds, count, timeout, mask))
POLL(select, (int count, fd_set *in, fd_set *out, fd_set *other, struct timeval *timeout), (count, in, out, other, timeout))
POLL(pselect, (int count, fd_set *in, fd_set *out, fd_set *other, length timeout, const sigset_t *mask), (count, in, out, other, timeout, mask))
POLL(epoll_wait, (int fd, struct epoll_event *events, int count, int timeout), (fd, events, count, timeout))
POLL(epoll_pwait, (int fd, struct epoll_event *events, int count, int timeout, const sigset_t *mask), (fd, events, count, timeout, mask))

SLEEP(int, nanosleep, (length wanted, struct timespec *left), (wanted, left))
SLEEP(int, thrd_sleep, (length wanted, struct timespec *left), (wanted, left))
SLEEP(int, usleep, (useconds_t wanted), (wanted))
SLEEP(unsigned, sleep, (unsigned wanted), (wanted))
/* clang-format on */

/* Such a thread would only make up for a pause by sleeping less. */
static bool keeps_a_schedule(const struct timespec *until)
{
	static CW_THREAD_LOCAL uint64_t last_ns, last_step_ns;
	uint64_t step_ns = cw_timespec_ns(*until) - last_ns;
	bool is_regular = step_ns == last_step_ns;

	last_ns += step_ns;
	last_step_ns = step_ns;
	return is_regular;
}

CW_NEXT_FUNCTION(clock_nanosleep);

CW_EXPORT int clock_nanosleep(clockid_t clock, int flags, length wanted, struct timespec *left)
{
	struct cw_paced_call call = { CW_CALLER };

	cw_pace_call_begins(&call, CW_WAITS_FOR_TIME, NULL);

	int result = CW_NEXT(clock_nanosleep)(clock, flags, wanted, left);
	bool is_fixed = !result && flags & TIMER_ABSTIME && keeps_a_schedule(wanted);

	cw_pace_call_ends(&call, is_fixed ? CW_WAITS_FOR_THREAD : CW_WAITS_FOR_TIME, NULL, NULL);
	return result;
}

CW_NEXT_FUNCTION(epoll_pwait2);

CW_EXPORT int epoll_pwait2(int fd, struct epoll_event *events, int count, length timeout,
                           const sigset_t *mask)
{
	struct cw_paced_call call = { CW_CALLER };

	/* A program that found this by a weak reference falls back, as on an old kernel. */
	if (!CW_NEXT(epoll_pwait2)) {
		errno = ENOSYS;
		return -1;
	}
	cw_pace_call_begins(&call, CW_WAITS_FOR_IO, NULL);

	int result = CW_NEXT(epoll_pwait2)(fd, events, count, timeout, mask);

	cw_pace_call_ends(&call, CW_WAITS_FOR_IO, result ? CW_ANY_DESCRIPTOR : NULL, NULL);
	return result;
}
