/* Making the arena, and the socket by which processes find it. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <unistd.h>

#include "recorder/causal.h"

#define MAX_ARENA_BYTES (UINT64_C(64) << 30)
#define MIN_ARENA_PAGES (CW_ARENA_CONTROL_PAGES + 9u)

/* The file is sparse, but the limit on file sizes applies to it all the same. */
static int size_arena(int fd, uint32_t *nr_pages)
{
	struct rlimit old = { RLIM_INFINITY, RLIM_INFINITY };

	getrlimit(RLIMIT_FSIZE, &old);
	*nr_pages = (uint32_t)(CW_MIN(old.rlim_max, MAX_ARENA_BYTES) / CW_PAGE_BYTES);
	if (*nr_pages < MIN_ARENA_PAGES) {
		errno = EFBIG;
		return -1;
	}
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){ old.rlim_max, old.rlim_max });

	int result = ftruncate(fd, (off_t)*nr_pages * CW_PAGE_BYTES);

	setrlimit(RLIMIT_FSIZE, &old);
	return result;
}

void cw_session_set_gate(struct cw_session *session, enum cw_gate reason, bool is_closed)
{
	if (is_closed == !!(session->gate & reason))
		return;
	session->gate ^= reason;
	/* The other bits stay, for the audit to see. */
	if (is_closed)
		session->arena.control->gate |= reason;
	else
		session->arena.control->gate &= ~(uint32_t)reason;
}

static int create_arena(struct cw_session *session, struct cw_error *error)
{
	const struct cw_run_options *options = session->options;
	int fd = session->arena_fd = memfd_create("causeway", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	struct rlimit files = { 0 };
	uint32_t nr_pages;

	if (fd < 0 || size_arena(fd, &nr_pages) ||
	    fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) ||
	    (errno = -cw_arena_map(&session->arena, fd, nr_pages)))
		return cw_fail_errno(
			error,
			"cannot make the shared memory to record into (see ulimit -f and -v)");

	struct cw_control *control = session->arena.control;
	struct cw_run_settings *settings = &session->grant.settings;

	control->version = CW_ARENA_VERSION;
	control->next_page = CW_ARENA_CONTROL_PAGES;
	/* The rest are for modules, and for the recorder itself. */
	getrlimit(RLIMIT_NOFILE, &files);
	control->nr_spare_descriptors = (int32_t)CW_MIN(files.rlim_max / 4, INT32_MAX / 2);
	session->grant.nr_pages = session->arena.nr_pages;
	*settings = options->settings;
	settings->use_cpu_ticks = session->timebase.use_cpu_ticks;
	settings->backlog_budget_bytes =
		CW_MIN(settings->backlog_budget_bytes, (uint64_t)nr_pages * CW_PAGE_BYTES / 4);
	cw_session_set_gate(session, CW_GATE_WINDOW, options->delay_ns);
	cw_session_set_gate(session, CW_GATE_CAPTURE, settings->capture_first);
	return 0;
}

static int create_listener(struct cw_session *session, struct cw_error *error)
{
	uint8_t secret[(CW_RUN_VALUE_CHARS - 1) / 2];
	struct sockaddr_un address;

	if (getrandom(secret, sizeof(secret), 0) != sizeof(secret))
		return cw_fail_errno(error, "cannot draw the run's token");
	for (size_t i = 0; i < sizeof(secret); i++)
		snprintf(session->run_value + 2 * i, 3, "%02x", secret[i]);
	session->run_value[CW_RUN_VALUE_CHARS - 1] =
		session->options->paused ? CW_PAUSED_UNTIL_FIRST_START : CW_NOT_PAUSED;
	memcpy(session->grant.countersign, cw_run_countersign(session->run_value), CW_TOKEN_CHARS);

	socklen_t length = cw_handshake_address(session->run_value, &address);
	int fd = session->listener_fd =
		socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

	if (fd < 0 || bind(fd, (struct sockaddr *)&address, length) || listen(fd, SOMAXCONN))
		return cw_fail_errno(error, "cannot make the recorder's socket");
	return 0;
}

int cw_session_create(struct cw_session *session, const struct cw_run_options *options,
                      struct cw_error *error)
{
	*session = (struct cw_session){ .options = options, .launcher_pid = getpid() };
	cw_timebase_init(&session->timebase, cw_timebase_can_use_cpu_ticks());

	int result = create_arena(session, error);

	if (!result && options->causal && !(session->causal = cw_causal_new(session, error)))
		result = -ENOMEM;
	return result ? result : create_listener(session, error);
}

void cw_hold_for_life(pthread_mutex_t *lock)
{
	pthread_mutexattr_t attributes;

	pthread_mutexattr_init(&attributes);
	pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
	pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
	pthread_mutex_init(lock, &attributes);
	pthread_mutex_lock(lock);
}
