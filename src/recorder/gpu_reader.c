#include "recorder/gpu_reader.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/vec.h"

struct handle {
	void *device;
	bool is_open;
};

static void keep_failure(char *text, const char *failure)
{
	snprintf(text, CW_SENSOR_FAILURE_BYTES, "%s", failure ? failure : "");
}

static void take_reading(const struct cw_gpu_request *request, struct handle *handle,
                         struct cw_gpu_reading *reading)
{
	const struct cw_sensor_driver *driver = request->driver;

	if (!handle->is_open) {
		const char *failure = driver->open(request->pci_address, &handle->device);

		keep_failure(reading->open_failure, failure);
		handle->is_open = !failure;
	}
	reading->start_ns = cw_monotonic_ns();
	for (unsigned id = 0; handle->is_open && id < CW_NR_SENSORS; id++)
		keep_failure(reading->failures[id],
		             driver->read(handle->device, id, &reading->values[id]));
	reading->end_ns = cw_monotonic_ns();
}

static _Noreturn void serve(int fd, pid_t parent)
{
	CW_VEC(struct handle) handles = { 0 };
	int keep[] = { STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO, fd };
	struct cw_gpu_request request;

	cw_vec_reserve(&handles, 1);
	prctl(PR_SET_NAME, "cw-gpu-sensors");
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	/* The recorder's output is /dev/null, but its errors would reach the user. */
	dup2(STDOUT_FILENO, STDERR_FILENO);
	cw_file_close_all_but(keep, CW_COUNT(keep));
	while (getppid() == parent &&
	       TEMP_FAILURE_RETRY(recv(fd, &request, sizeof(request), 0)) == sizeof(request)) {
		struct cw_gpu_reading reading = { .gpu = request.gpu };

		take_reading(&request, cw_vec_at(&handles, request.gpu), &reading);
		send(fd, &reading, sizeof(reading), MSG_NOSIGNAL);
	}
	_exit(0);
}

int cw_gpu_reader_start(void)
{
	pid_t parent = getpid();
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return -errno;

	pid_t child = fork();
	int result = child < 0 ? -errno : ends[0];

	if (!child)
		serve(ends[1], parent);
	close(ends[1]);
	if (child < 0)
		close(ends[0]);
	return result;
}
