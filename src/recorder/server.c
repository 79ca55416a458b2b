#include "recorder/server.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/futex.h"

/* Anyone may connect. Past this many who have not spoken, the oldest makes way. */
#define MAX_CLIENTS 256u
#define DOORBELL_STACK_BYTES (128u << 10)

enum { SLOT_LISTENER, SLOT_DOORBELL, SLOT_LAUNCHER, SLOT_STEERING, NR_FIXED_SLOTS };

struct cw_server {
	const struct cw_session *session;
	struct pollfd slots[NR_FIXED_SLOTS + MAX_CLIENTS];
	size_t nr_slots;
	int doorbell_fd;
	int spare_fd; /* given up to take a call when there is no other; or -1 */
	struct cw_map announcements;
	CW_VEC(struct cw_plan_request) plan_requests;
};

/* Writers have no descriptor, so they ring a futex. This thread makes that pollable. */
static void *relay_doorbell(void *context)
{
	const struct cw_server *server = context;
	_Atomic uint32_t *doorbell = &server->session->arena.control->doorbell;

	do
		while (!atomic_exchange(doorbell, 0))
			cw_futex_wait(doorbell, 0, 3600 * CW_NS_PER_S);
	while (!eventfd_write(server->doorbell_fd, 1));
	return NULL;
}

struct cw_server *cw_server_new(const struct cw_session *session)
{
	struct cw_server *server = cw_new(struct cw_server);
	pthread_attr_t attributes;
	pthread_t thread;

	server->session = session;
	server->spare_fd = dup(session->listener_fd);
	server->doorbell_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	server->slots[SLOT_LISTENER] = (struct pollfd){ session->listener_fd, POLLIN, 0 };
	server->slots[SLOT_DOORBELL] = (struct pollfd){ server->doorbell_fd, POLLIN, 0 };
	server->slots[SLOT_LAUNCHER] = (struct pollfd){ session->launcher_fd, POLLIN, 0 };
	server->nr_slots = NR_FIXED_SLOTS;
	/* Without the thread, draining still happens at every tick. */
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, DOORBELL_STACK_BYTES);
	if (!pthread_create(&thread, &attributes, relay_doorbell, server))
		pthread_detach(thread);
	pthread_attr_destroy(&attributes);
	return server;
}

void cw_server_watch_steering(struct cw_server *server, int fd)
{
	server->slots[SLOT_STEERING] = (struct pollfd){ fd, POLLIN, 0 };
}

void cw_server_forget_launcher(struct cw_server *server)
{
	server->slots[SLOT_LAUNCHER].fd = -1;
}

static bool has_token(const struct cw_server *server, const struct cw_request *request)
{
	return cw_secrets_match(request->token, cw_run_token(server->session->run_value)) &&
	       request->version == CW_ARENA_VERSION;
}

/* Takes `fd`. */
static void note_announcement(struct cw_server *server, int client, uint32_t image, int fd)
{
	struct cw_announcement *announcement = cw_map_get_pointer(&server->announcements, image);
	struct ucred peer = { 0 };
	socklen_t size = sizeof(peer);

	if (!announcement) {
		announcement = cw_new(struct cw_announcement);
		cw_map_put(&server->announcements, image, (uintptr_t)announcement);
	} else if (announcement->fd >= 0) {
		close(announcement->fd);
	}
	getsockopt(client, SOL_SOCKET, SO_PEERCRED, &peer, &size);
	*announcement = (struct cw_announcement){ peer.pid, fd };
}

/* False if the client has yet to speak. Otherwise it is closed, or awaits a plan. */
static bool serve(struct cw_server *server, int client)
{
	const struct cw_session *session = server->session;
	struct cw_request request;
	int fd, result = cw_handshake_receive(client, &request, sizeof(request), &fd);

	if (result == -EAGAIN)
		return false;
	if (!result && has_token(server, &request)) {
		if (request.kind == CW_REQUEST_ARENA) {
			cw_handshake_send(client, &session->grant, sizeof(session->grant),
			                  session->arena_fd);
		} else if (request.kind == CW_REQUEST_PLAN) {
			cw_vec_push(&server->plan_requests,
			            (struct cw_plan_request){ client, fd, request.module,
			                                      request.is_executable });
			return true;
		} else {
			note_announcement(server, client, request.image, fd);
			fd = -1;
		}
	}
	if (fd >= 0)
		close(fd);
	close(client);
	return true;
}

static void drop_slot(struct cw_server *server, size_t slot)
{
	memmove(&server->slots[slot], &server->slots[slot + 1],
	        (--server->nr_slots - slot) * sizeof(*server->slots));
}

/* A caller that is never taken would wait for us, and we would spin. */
int cw_server_accept(struct cw_server *server, int listener)
{
	int client = accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);

	if (client < 0 && errno == EMFILE && server->spare_fd >= 0) {
		close(server->spare_fd);
		server->spare_fd = -1;
		client = accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
	}
	if (client < 0 && errno == EMFILE)
		usleep(1000);
	if (client < 0 && server->spare_fd < 0)
		server->spare_fd = dup(server->session->listener_fd);
	return client;
}

static void serve_all(struct cw_server *server)
{
	for (size_t slot = NR_FIXED_SLOTS; slot < server->nr_slots;) {
		if (serve(server, server->slots[slot].fd))
			drop_slot(server, slot);
		else
			slot++;
	}
	/* No more than can have been waiting, since anyone can keep calling. */
	for (unsigned i = 0; i <= SOMAXCONN; i++) {
		int client = cw_server_accept(server, server->session->listener_fd);

		if (client < 0)
			break;
		if (serve(server, client))
			continue;
		if (server->nr_slots == CW_COUNT(server->slots)) {
			close(server->slots[NR_FIXED_SLOTS].fd);
			drop_slot(server, NR_FIXED_SLOTS);
		}
		server->slots[server->nr_slots++] = (struct pollfd){ client, POLLIN, 0 };
	}
}

unsigned cw_server_wait(struct cw_server *server, uint64_t timeout_ns)
{
	struct timespec timeout = cw_timespec_of(timeout_ns);
	int nr_ready = ppoll(server->slots, server->nr_slots, &timeout, NULL);
	eventfd_t rings;

	if (nr_ready <= 0)
		return 0;

	bool rang = server->slots[SLOT_DOORBELL].revents,
	     has_news = server->slots[SLOT_LAUNCHER].revents,
	     has_caller = server->slots[SLOT_STEERING].revents;

	if (nr_ready > rang + has_news + has_caller)
		serve_all(server);
	if (rang)
		eventfd_read(server->doorbell_fd, &rings);
	return (rang ? CW_WAKE_DOORBELL : 0) | (has_news ? CW_WAKE_LAUNCHER : 0) |
	       (has_caller ? CW_WAKE_STEERING : 0);
}

bool cw_server_take_announcement(struct cw_server *server, uint32_t image,
                                 struct cw_announcement *announcement)
{
	/* It was sent before the record that asks for it was written. */
	serve_all(server);

	struct cw_announcement *found =
		(void *)(uintptr_t)cw_map_remove(&server->announcements, image);

	if (!found)
		return false;
	*announcement = *found;
	free(found);
	return true;
}

bool cw_server_take_plan_request(struct cw_server *server, struct cw_plan_request *request)
{
	struct cw_plan_request *waiting = server->plan_requests.items;

	if (!server->plan_requests.count)
		return false;
	*request = *waiting;
	memmove(waiting, waiting + 1, --server->plan_requests.count * sizeof(*waiting));
	return true;
}
