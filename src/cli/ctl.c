#include <fcntl.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/snapshot_folder.h"
#include "cli/terminal.h"
#include "export/live_stacks.h"
#include "trace/recorder_link.h"
#include "trace/recording.h"

/* For a recorder that has only just been started; and for one that may be reading symbols. */
#define START_PATIENCE_NS (3 * CW_NS_PER_S)
#define SWITCH_PATIENCE_NS (10 * CW_NS_PER_S)
#define ANSWER_PATIENCE_NS (30 * CW_NS_PER_S)

static const char *const verbs[] = { [CW_STEER_START] = "start",
	                             [CW_STEER_STOP] = "stop",
	                             [CW_STEER_SNAPSHOT] = "snapshot",
	                             [CW_STEER_STACKS] = "stacks" };

enum outcome { NOT_CHOSEN, IS_OVER, IS_ELSEWHERE, WAS_ASKED, HAS_ANSWERED };

struct target {
	const char *path;
	struct cw_recorder_address address;
	enum outcome outcome;
	int link;
};

struct steering {
	const struct cw_settings *settings;
	const char *recording;
	enum cw_steering_verb verb;
	CW_VEC(struct target) targets;
	uint64_t deadline_ns;
	struct cw_snapshot_folder snapshot;
	cw_stacks_answers stacks;
};

static bool is_chosen(const cw_interval_vec *ranks, int32_t rank)
{
	cw_vec_each(range, ranks)
		if (rank >= 0 && (uint64_t)rank >= range->first && (uint64_t)rank <= range->last)
			return true;
	return !ranks->count;
}

/* A flight recorder replaces its file now and then, and the old one is no longer locked. */
static bool is_live(const char *path)
{
	bool is_held = false;

	for (int attempt = 0; attempt < 2 && !is_held; attempt++) {
		int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

		is_held = fd >= 0 && cw_recorder_holds(fd);
		if (fd >= 0)
			close(fd);
	}
	return is_held;
}

/* Some parallel file systems have no locks. */
static bool can_lock(int fd)
{
	return !flock(fd, LOCK_SH | LOCK_NB) || errno == EWOULDBLOCK;
}

static int ask(const struct steering *steering, struct target *target, struct cw_error *error)
{
	int fd = open(target->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	if (fd < 0)
		return cw_fail_errno(error, "cannot read %s", target->path);
	while (!cw_recorder_address_read(fd, &target->address) && cw_recorder_holds(fd) &&
	       cw_monotonic_ns() < steering->deadline_ns)
		usleep(2000);
	if (!is_chosen(&steering->settings->selection.ranks, target->address.rank))
		target->outcome = NOT_CHOSEN;
	/* A copy of a running recording has the same address, but not the lock. */
	else if (!is_live(target->path) && can_lock(fd))
		target->outcome = IS_OVER;
	else if ((target->link = cw_recorder_ask(fd, &target->address, steering->verb)) >= 0)
		target->outcome = WAS_ASKED;
	else
		target->outcome = is_live(target->path) ? IS_ELSEWHERE : IS_OVER;
	close(fd);
	errno = -target->link;
	return target->outcome == IS_ELSEWHERE && errno != ECONNREFUSED
	               ? cw_fail_errno(error, "cannot reach the recorder of %s", target->path)
	               : 0;
}

static int take_file(struct steering *steering, const struct target *target,
                     const struct cw_steering_reply *reply, int fd, struct cw_error *error)
{
	if (steering->verb == CW_STEER_SNAPSHOT)
		return cw_snapshot_folder_append(&steering->snapshot, target->path, reply->segment,
		                                 fd, reply->size, error);

	struct cw_stacks_answer answer = { steering->targets.count > 1 ? target->address.rank
		                                                       : -1 };

	cw_vec_reserve(&answer.entries, reply->size);
	answer.entries.count = reply->size;
	cw_vec_push(&steering->stacks, answer);
	return cw_file_read_at(fd, answer.entries.items, reply->size, 0)
	               ? cw_fail_errno(error, "cannot read the stacks of %s", target->path)
	               : 0;
}

static int hear(struct steering *steering, struct target *target, struct cw_error *error)
{
	const char *name = steering->targets.count > 1 ? target->path : steering->recording;
	struct cw_steering_reply reply;
	bool has_file = false;
	int fd, result;

	while (!(result = cw_recorder_reply(target->link, steering->deadline_ns, &reply, &fd)) &&
	       reply.answer == CW_ANSWER_FILE) {
		result = take_file(steering, target, &reply, fd, error);
		has_file = true;
		if (fd >= 0)
			close(fd);
		if (result)
			return result;
	}
	if (result == -ETIMEDOUT || (result && has_file))
		return cw_fail(
			error,
			"the recorder of %s does not answer: is it stopped, or its disk stuck?",
			name);
	if (!result && reply.answer == CW_ANSWER_REFUSED)
		return cw_fail(error, "cannot steer %s: %s", name, reply.text);
	if (!result && *reply.text)
		cw_say("%s: %s", name, reply.text);
	target->outcome = result ? IS_OVER : HAS_ANSWERED;
	return 0;
}

static const struct target *find(const struct steering *steering, enum outcome outcome,
                                 size_t *count)
{
	const struct target *first = NULL;

	*count = 0;
	cw_vec_each(target, &steering->targets)
		if (target->outcome == outcome && !(*count)++)
			first = target;
	return first;
}

/* Fails if no recorder has answered, and otherwise says which were left out. */
static int account_for_rest(const struct steering *steering, struct cw_error *error)
{
	size_t nr_answered, nr_over, nr_elsewhere;
	const struct target *elsewhere = find(steering, IS_ELSEWHERE, &nr_elsewhere);

	find(steering, HAS_ANSWERED, &nr_answered);
	find(steering, IS_OVER, &nr_over);
	if (!nr_answered && elsewhere)
		return cw_fail(
			error,
			"%s is being recorded on %s, out of reach from here: run this on that "
			"host, and in its container if it has one",
			steering->recording,
			*elsewhere->address.host ? elsewhere->address.host : "a host");
	if (!nr_answered && nr_over)
		return cw_fail(error,
		               "the run of %s is over. `causeway report` shows what it recorded",
		               steering->recording);
	if (!nr_answered)
		return cw_fail(error, "%s has no recorder with a rank that --rank names",
		               steering->recording);
	if (elsewhere)
		cw_say("%zu %s out of reach from here, such as rank %d on %s: run this on each "
		       "host",
		       nr_elsewhere, cw_text_plural(nr_elsewhere, "rank is", "ranks are"),
		       elsewhere->address.rank, elsewhere->address.host);
	if (nr_over)
		cw_say("%zu %s already", nr_over,
		       cw_text_plural(nr_over, "rank has ended", "ranks have ended"));
	return 0;
}

/* All are asked before any is heard, so that they act at one time. One that fails spares the rest.
 */
static int steer(struct steering *steering, struct cw_error *error)
{
	int result = 0;

	steering->deadline_ns = cw_monotonic_ns() + START_PATIENCE_NS;
	cw_vec_each(target, &steering->targets)
		if (!result)
			result = ask(steering, target, error);
	steering->deadline_ns =
		cw_monotonic_ns() +
		(steering->verb <= CW_STEER_STOP ? SWITCH_PATIENCE_NS : ANSWER_PATIENCE_NS);
	cw_vec_each(target, &steering->targets) {
		if (target->outcome != WAS_ASKED)
			continue;
		if (hear(steering, target, error))
			result = -EINVAL;
		close(target->link);
	}
	return result ? result : account_for_rest(steering, error);
}

static int take_snapshot(struct steering *steering, struct cw_error *error)
{
	int result = cw_snapshot_folder_begin(&steering->snapshot, steering->recording,
	                                      &steering->settings->run, error);

	if (!result)
		result = steer(steering, error);
	cw_vec_each(target, &steering->targets)
		if (!result && (target->outcome == IS_OVER || target->outcome == IS_ELSEWHERE))
			result = cw_snapshot_folder_copy(&steering->snapshot, target->path, error);
	if (!result)
		result = cw_snapshot_folder_finish(&steering->snapshot, error);
	if (!result)
		puts(steering->snapshot.name);
	cw_snapshot_folder_free(&steering->snapshot);
	return result;
}

static int show_stacks(struct steering *steering, struct cw_error *error)
{
	struct cw_report report = cw_terminal_report(steering->settings, stdout);
	int result = steer(steering, error);

	if (steering->stacks.count && steering->settings->json)
		cw_live_stacks_json(stdout, &steering->stacks);
	else
		cw_print_live_stacks(&report, &steering->stacks);
	cw_vec_each(answer, &steering->stacks)
		cw_vec_free(&answer->entries);
	cw_vec_free(&steering->stacks);
	return result;
}

static int choose_verb(struct steering *steering, const struct cw_arguments *arguments,
                       struct cw_error *error)
{
	size_t count = arguments->operands.count;
	const char *word = count ? arguments->operands.items[count - 1] : "";

	while (steering->verb < CW_COUNT(verbs) && strcmp(word, verbs[steering->verb]) != 0)
		steering->verb++;
	if (count != 2 || steering->verb == CW_COUNT(verbs))
		return cw_fail(error, "ctl takes a recording and then start, stop, snapshot or "
		                      "stacks, as in `causeway ctl app.cway stacks`");
	if (steering->settings->json && steering->verb != CW_STEER_STACKS)
		return cw_fail(error, "--json goes only with stacks");
	if (steering->settings->run.output && steering->verb != CW_STEER_SNAPSHOT)
		return cw_fail(error, "--output goes only with snapshot");
	return 0;
}

static int list_targets(struct steering *steering, cw_text_vec *paths, struct cw_error *error)
{
	struct rlimit limit;

	if ((errno = -cw_recording_list_files(steering->recording, paths)) && errno != ENOTDIR)
		return cw_fail_errno(error, "cannot steer %s", steering->recording);
	if (!paths->count)
		return cw_fail(error, "%s is not the folder of a Causeway recording",
		               steering->recording);
	cw_vec_each(path, paths)
		cw_vec_push(&steering->targets, (struct target){ *path });
	/* Each rank on this host costs a descriptor. */
	if (!getrlimit(RLIMIT_NOFILE, &limit))
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
	return 0;
}

int cw_command_ctl(struct cw_settings *settings, const struct cw_arguments *arguments)
{
	struct steering steering = { settings, arguments->operands.items[0] };
	cw_text_vec paths = { 0 };
	struct cw_error error;
	int result = choose_verb(&steering, arguments, &error);

	signal(SIGXFSZ, SIG_IGN);
	if (!result)
		result = list_targets(&steering, &paths, &error);
	if (!result)
		result = steering.verb == CW_STEER_SNAPSHOT ? take_snapshot(&steering, &error)
		         : steering.verb == CW_STEER_STACKS ? show_stacks(&steering, &error)
		                                            : steer(&steering, &error);
	if (!result && (fflush(stdout) || ferror(stdout)))
		result = cw_fail_errno(&error, "cannot write the answer");
	cw_vec_free(&steering.targets);
	cw_text_vec_free(&paths);
	return result ? cw_exit_with(&error) : 0;
}
