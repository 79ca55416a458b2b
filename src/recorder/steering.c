#include "recorder/steering.h"

#include <stdio.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "format/steering.h"
#include "recorder/decode.h"
#include "recorder/live_stacks.h"
#include "recorder/server.h"
#include "recorder/snapshot.h"

#define MAX_CALLERS 64u
#define TURN_NS (2 * CW_NS_PER_MS)
#define SPEAKING_PATIENCE_NS (5 * CW_NS_PER_S)
/* After this long, addresses go unnamed. A reader waits less than a person would. */
#define SYMBOL_PATIENCE_NS (20 * CW_NS_PER_S)
#define FLUSH_PATIENCE_NS (2 * CW_NS_PER_S)
/* Descendants that are still there this long after the program are daemons. */
#define ENDING_NS (3 * CW_NS_PER_S)

struct caller {
	int fd;
	enum cw_steering_verb verb;
	bool has_spoken, is_served;
	uint64_t since_ns; /* it called, or its turn came */
};

struct cw_steering {
	struct cw_recorder *recorder;
	int listener;
	uint8_t key[CW_STEERING_KEY_BYTES];
	CW_VEC(struct caller) callers; /* oldest first */
	uint64_t due_ns;
};

static int listen_at(const char *name)
{
	struct sockaddr_un address;
	socklen_t length = cw_handshake_address(name, &address);
	int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

	if (fd >= 0 && (bind(fd, (struct sockaddr *)&address, length) || listen(fd, SOMAXCONN))) {
		close(fd);
		return -1;
	}
	return fd;
}

struct cw_steering *cw_steering_new(struct cw_recorder *recorder)
{
	struct cw_steering *steering = cw_new(struct cw_steering);
	struct cw_catalog *catalog = &recorder->catalog;
	char name[CW_SOCKET_NAME_CHARS + 1] = "";
	unsigned long long number;

	*steering = (struct cw_steering){ recorder, .listener = -1, .due_ns = UINT64_MAX };
	if (getrandom(steering->key, sizeof(steering->key), 0) == sizeof(steering->key) &&
	    getrandom(&number, sizeof(number), 0) == sizeof(number)) {
		snprintf(name, sizeof(name), "%016llx", number);
		steering->listener = listen_at(name);
	}
	cw_buf_text(&catalog->body, name);
	cw_buf_blob(&catalog->body, steering->key, sizeof(steering->key));
	cw_entry_append(&catalog->entries, CW_ENTRY_STEERING, &catalog->body);
	return steering;
}

int cw_steering_descriptor(const struct cw_steering *steering)
{
	return steering->listener;
}

uint64_t cw_steering_due_ns(const struct cw_steering *steering)
{
	return steering->due_ns;
}

static const struct cw_switch_time *last_switch(const cw_switch_history *history, uint64_t ns)
{
	size_t count = cw_vec_count_up_to(history, ns, ns);

	return count ? &history->items[count - 1] : NULL;
}

bool cw_steering_was_off(const struct cw_recorder *recorder, const struct cw_task_process *process,
                         uint64_t ns)
{
	const struct cw_switch_time *ours = last_switch(&recorder->switches, ns),
				    *own = last_switch(&process->pauses, ns);

	return (ours && ours->is_off) || (own && own->is_off && !(ours && ours->ns >= own->ns));
}

static void answer(int client, enum cw_steering_answer kind, const char *text)
{
	struct cw_steering_reply reply = { .answer = kind };

	snprintf(reply.text, sizeof(reply.text), "%s", text);
	cw_handshake_send(client, &reply, sizeof(reply), -1);
}

/* Root could do all of this without us. */
static bool is_owner(int client)
{
	struct ucred peer;
	socklen_t size = sizeof(peer);

	return !getsockopt(client, SOL_SOCKET, SO_PEERCRED, &peer, &size) &&
	       (peer.uid == geteuid() || !peer.uid);
}

/* A bounded number, since anyone can keep calling. */
static void admit_callers(struct cw_steering *steering, uint64_t now_ns)
{
	for (unsigned i = 0; i < MAX_CALLERS; i++) {
		int fd = cw_server_accept(steering->recorder->server, steering->listener);

		if (fd < 0)
			return;
		if (is_owner(fd) && steering->callers.count < MAX_CALLERS) {
			cw_vec_push(&steering->callers, (struct caller){ fd, .since_ns = now_ns });
			continue;
		}
		answer(fd, CW_ANSWER_REFUSED,
		       is_owner(fd) ? "too many are asking at once; try again"
		                    : "only the user who started the run may");
		close(fd);
	}
}

/* False if it is to be dropped. */
static bool hear(const struct cw_steering *steering, struct caller *caller, uint64_t now_ns)
{
	struct cw_steering_request request = { 0 };
	ssize_t size = recv(caller->fd, &request, sizeof(request), 0);
	unsigned difference = size != sizeof(request);

	if (size < 0 && errno == EAGAIN)
		return now_ns < caller->since_ns + SPEAKING_PATIENCE_NS;
	for (size_t i = 0; i < sizeof(request.key); i++)
		difference |= request.key[i] ^ steering->key[i];
	caller->verb = request.verb;
	caller->has_spoken = !difference && request.verb < CW_NR_STEERING_VERBS;
	if (!caller->has_spoken)
		answer(caller->fd, CW_ANSWER_REFUSED, "its recorder does not know that request");
	return caller->has_spoken;
}

/* Returns a warning, or "". */
static const char *set_stopped(struct cw_recorder *recorder, bool is_stopped)
{
	struct cw_control *control = recorder->session.arena.control;

	control->nr_starts += !is_stopped;
	cw_session_set_gate(&recorder->session, CW_GATE_STOPPED, is_stopped);
	recorder->totals.was_ever_resumed |= !is_stopped;
	/* Timed afterwards, so that it is later than every pause that it has ended. */
	cw_switch_history_add(&recorder->switches, cw_recorder_now(recorder), is_stopped);
	if (is_stopped)
		cw_catalog_problem(
			&recorder->catalog, false,
			"`causeway ctl stop` switched recording off for a part of the run");
	else if (control->gate & CW_GATE_WINDOW)
		return "nothing is recorded just now, because of --delay or --duration";
	else if (control->gate & CW_GATE_CAPTURE && control->captures_open <= 0)
		return "nothing is recorded just now, because of --capture";
	return "";
}

/* Empties `bytes`. Returns 0 or -errno. */
static int send_bytes(int client, cw_buf *bytes)
{
	int fd = memfd_create("stacks", MFD_CLOEXEC);
	int result = fd < 0 ? -errno : cw_file_write(fd, bytes->items, bytes->count);

	if (!result)
		result = cw_snapshot_send_file(client, 0, fd, bytes->count);
	if (fd >= 0)
		close(fd);
	bytes->count = 0;
	return result;
}

static int conclude(struct cw_recorder *recorder, const struct caller *caller)
{
	if (caller->verb == CW_STEER_STACKS) {
		recorder->scratch.count = 0;
		cw_live_stacks_finish(recorder, &recorder->scratch);
		return send_bytes(caller->fd, &recorder->scratch);
	}
	cw_snapshot_catch_up(recorder);
	return caller->verb == CW_STEER_SNAPSHOT ? cw_snapshot_send(recorder, caller->fd) : 0;
}

/* False once it has been answered. */
static bool take_turn(struct cw_recorder *recorder, struct caller *caller, uint64_t ended_ns)
{
	uint64_t now_ns = cw_recorder_now(recorder);
	const char *warning = "";

	if (!caller->is_served) {
		caller->is_served = true;
		caller->since_ns = now_ns;
		cw_drain(recorder);
		if (caller->verb == CW_STEER_STACKS)
			cw_live_stacks_begin(recorder);
	}
	if (caller->verb == CW_STEER_STACKS && !cw_live_stacks_gather(recorder))
		return true;
	if (caller->verb == CW_STEER_START || caller->verb == CW_STEER_STOP) {
		warning = set_stopped(recorder, caller->verb == CW_STEER_STOP);
		cw_drain(recorder);
	} else if (!cw_symbolizer_is_idle(recorder->catalog.symbolizer)) {
		if (now_ns < caller->since_ns + (caller->verb == CW_STEER_FLUSH
		                                         ? FLUSH_PATIENCE_NS
		                                         : SYMBOL_PATIENCE_NS))
			return true;
		warning =
			"some functions have no name yet, as the recorder is still reading symbols";
	}

	int result = conclude(recorder, caller);

	if (result)
		answer(caller->fd, CW_ANSWER_REFUSED, strerror(-result));
	else
		answer(caller->fd,
		       ended_ns && now_ns < ended_ns + ENDING_NS ? CW_ANSWER_ENDING
		                                                 : CW_ANSWER_DONE,
		       warning);
	return false;
}

void cw_steering_serve(struct cw_steering *steering, bool has_caller, uint64_t ended_ns)
{
	if (!has_caller && !steering->callers.count)
		return;

	uint64_t now_ns = cw_recorder_now(steering->recorder);
	bool is_busy = false;
	size_t kept = 0;

	if (has_caller)
		admit_callers(steering, now_ns);
	cw_vec_each(caller, &steering->callers)
		is_busy |= caller->is_served;
	cw_vec_each(caller, &steering->callers) {
		bool stays = caller->has_spoken || hear(steering, caller, now_ns);

		if (stays && caller->has_spoken && (caller->is_served || !is_busy))
			is_busy = stays = take_turn(steering->recorder, caller, ended_ns);
		if (stays)
			steering->callers.items[kept++] = *caller;
		else
			close(caller->fd);
	}
	steering->callers.count = kept;
	steering->due_ns = kept ? cw_recorder_now(steering->recorder) + TURN_NS : UINT64_MAX;
}
