#include "settings/path_keys.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/slice.h"
#include "base/text.h"
#include "format/job.h"
#include "recorder/procfs.h"
#include "settings/settings.h"

#define MAX_LAUNCHER_AGE_S 60

/* libiberty has it, but does not install its header. */
void *md5_buffer(const char *text, size_t size, void *digest);

struct cw_path_keys cw_path_keys;

const struct cw_path_key cw_path_key_table[] = {
	{ "%argv%", "The whole command" },
	{ "%argt%", "The same, without the program's folder" },
	{ "%args%", "The arguments" },
	{ "%tag%", "The program's name" },
	{ "%arg0%", "One word of the command; %arg1% is the next" },
	{ "%argv_hash%", "The MD5 sum of %argv%" },
	{ "%argt_hash%", "That of %argt%; also %m" },
	{ "%args_hash%", "That of %args%" },
	{ "%tag_hash%", "That of %tag%" },
	{ "%arg0_hash%", "That of one word" },
	{ "%pid%", "The process; also %p" },
	{ "%ppid%", "What started the command" },
	{ "%pgid%", "The process group" },
	{ "%psid%", "The session" },
	{ "%psize%", "How many children %ppid% has" },
	{ "%job%", "Slurm's job, or 0; also %j" },
	{ "%rank%", "The rank, or 0; also %r" },
	{ "%size%", "The number of ranks, or 1; also %s" },
	{ "%nid%", "The rank, or else the process" },
	{ "%launch_time%", "When it started, in TIME_FORMAT" },
	{ "%env{USER}%", "Any variable; also $env{USER}" },
	{ "%cfg{MODE}%", "Any setting; also $cfg{MODE}" },
	{ 0 },
};

/* Taken at the start, since a script's recorder leaves its parent and its session. */
static struct {
	int parent, group, session, nr_siblings;
} family;

static int count_children(int pid)
{
	char text[16384] = "";
	int count = 0;

	cw_file_read_text(text, sizeof(text), "/proc/%d/task/%d/children", pid, pid);
	for (const char *at = text; (at = strchr(at, ' ')); at++)
		count++;
	return CW_MAX(count, 1);
}

/* Ranks that start on either side of a minute must agree on a folder, so they ask their parent. */
static time_t find_launch_time(void)
{
	struct cw_process_status parent;
	uint64_t now_ns = cw_clock_ns(CLOCK_REALTIME), age_ns = 0;

	if (cw_path_keys.size > 1 && cw_procfs_status(family.parent, &parent))
		age_ns = cw_clock_ns(CLOCK_BOOTTIME) -
		         parent.start_time * (CW_NS_PER_S / (uint64_t)sysconf(_SC_CLK_TCK));
	return (time_t)((now_ns - (age_ns < MAX_LAUNCHER_AGE_S * CW_NS_PER_S ? age_ns : 0)) /
	                CW_NS_PER_S);
}

void cw_keys_begin(char *const *command, const char *program)
{
	struct cw_job job = cw_job_find();
	struct cw_slice tag = cw_slice_of(cw_text_basename(program));
	int pid = cw_path_keys.pid ? cw_path_keys.pid : getpid();
	char status[2048] = "";
	uint64_t parent = 0;

	if (!cw_slice_take_suffix(&tag, ".py"))
		cw_slice_take_suffix(&tag, ".exe");
	cw_file_read_text(status, sizeof(status), "/proc/%d/status", pid);
	cw_procfs_field(status, "PPid:", &parent);
	family = (__typeof__(family)){ (int)parent, getpgrp(), getsid(0),
		                       count_children((int)parent) };
	cw_path_keys = (struct cw_path_keys){ command, cw_strndup(tag.at, tag.size), pid, job.rank,
		                              job.size };
	cw_path_keys.launch_time = find_launch_time();
}

static char *launch_time(void)
{
	char text[256] = "";
	struct tm local;

	strftime(text, sizeof(text), CW_TEXT(TIME_FORMAT),
	         localtime_r(&cw_path_keys.launch_time, &local));
	return cw_strdup(text);
}

/* Takes a new string, or NULL. */
static char *flatten(char *text)
{
	if (!text || !strchr(text, '/'))
		return text;
	for (char *at = text; (at = strchr(at, '/'));)
		*at = '_';

	size_t nr_leading = strspn(text, "_");

	return memmove(text, text + nr_leading, strlen(text + nr_leading) + 1);
}

static char *command_key(const char *key)
{
	char *const *words = cw_path_keys.command;
	size_t count = 0;

	while (words[count])
		count++;
	if (!strcmp(key, "tag") || (!strcmp(key, "argt") && count < 2))
		return cw_strdup(cw_path_keys.tag);
	if (!strcmp(key, "argv") || !strcmp(key, "args"))
		return key[3] == 'v' ? cw_compat_join(words, count, "_")
		                     : cw_compat_join(words + 1, count - 1, "_");
	if (!strcmp(key, "argt")) {
		char *rest = cw_compat_join(words + 1, count - 1, "_");
		char *text = cw_format("%s_%s", cw_path_keys.tag, rest);

		free(rest);
		return text;
	}
	if (!cw_text_starts_with(key, "arg") || !key[3] || key[3 + strspn(key + 3, "0123456789")])
		return NULL;

	size_t index = strtoul(key + 3, NULL, 10);

	return cw_strdup(index < count ? words[index] : "");
}

static char *hash_key(const char *key)
{
	char *stem = cw_strndup(key, strlen(key) - strlen("_hash"));
	char *text = flatten(command_key(stem)), *hash = NULL;
	_Alignas(uint32_t) uint8_t digest[16];

	if (text) {
		md5_buffer(text, strlen(text), digest);
		hash = cw_alloc(2 * sizeof(digest) + 1, 1);
		for (size_t i = 0; i < sizeof(digest); i++)
			snprintf(hash + 2 * i, 3, "%02x", digest[i]);
	}
	free(text);
	free(stem);
	return hash;
}

static char *lookup_key(const char *key)
{
	char *name = cw_strndup(key + 4, strlen(key) - 5);
	size_t skipped =
		cw_text_starts_with(name, cw_spelling->prefix) ? strlen(cw_spelling->prefix) : 0;
	const struct cw_compat_setting *setting = cw_compat_find(name + skipped);
	const char *text = *key == 'e' ? getenv(name) : setting ? cw_compat_value(setting) : NULL;

	free(name);
	return cw_strdup(text ? text : "");
}

/* A new string, or NULL if it is no key. */
static char *value_of(const char *key)
{
	const struct cw_path_keys *now = &cw_path_keys;
	const char *job = getenv("SLURM_JOB_ID"), *task = getenv("SLURM_PROCID");
	int rank = now->rank >= 0 || !task ? now->rank : (int)strtol(task, NULL, 10);
	const struct {
		const char *name;
		int value;
	} numbers[] = {
		{ "pid", now->pid },
		{ "ppid", family.parent },
		{ "pgid", family.group },
		{ "psid", family.session },
		{ "psize", family.nr_siblings },
		{ "rank", CW_MAX(rank, 0) },
		{ "size", CW_MAX(now->size, 1) },
		{ "nid", rank < 0 ? now->pid : rank },
	};

	for (size_t i = 0; i < CW_COUNT(numbers); i++)
		if (!strcmp(key, numbers[i].name))
			return cw_format("%d", numbers[i].value);
	if (!strcmp(key, "job"))
		return cw_strdup(job ? job : "0");
	if (!strcmp(key, "launch_time"))
		return launch_time();
	if ((cw_text_starts_with(key, "env{") || cw_text_starts_with(key, "cfg{")) &&
	    cw_text_ends_with(key, "}"))
		return lookup_key(key);
	return cw_text_ends_with(key, "_hash") ? hash_key(key) : command_key(key);
}

/* The value of the key at the start of the text, which moves past it; or NULL. */
static char *take_key(const char **text)
{
	static const char *const short_keys[] = { "ppid", "jjob", "rrank", "ssize", "margt_hash" };
	const char *start = *text + 1, *end = strchr(start, **text == '$' ? '}' : '%');
	char *key = end ? cw_strndup(start, (size_t)(end - start) + (**text == '$')) : NULL;
	char *value = key ? value_of(key) : NULL;

	free(key);
	if (value)
		*text = end + 1;
	/* Each is a letter, then the key that it stands for. */
	for (size_t i = 0; !value && **text == '%' && i < CW_COUNT(short_keys); i++) {
		if (*start == *short_keys[i]) {
			value = value_of(short_keys[i] + 1);
			*text += 2;
		}
	}
	return value;
}

char *cw_keys_expand(const char *text, bool is_path)
{
	cw_buf out = { 0 };

	while (*text) {
		bool is_lookup = text[1] == 'e' || text[1] == 'c';
		char *value = *text == '%' || *text == '$' ? take_key(&text) : NULL;

		if (!value) {
			cw_vec_push(&out, (uint8_t)*text++);
			continue;
		}
		if (!(is_path && is_lookup && !out.count && *value == '/'))
			flatten(value);
		cw_buf_append(&out, value, strlen(value));
		free(value);
	}
	return cw_buf_terminate(&out);
}

char *cw_output_path(const char *name, int suffix, const char *extension)
{
	char *folder = cw_keys_expand(CW_TEXT(OUTPUT_PATH), true);
	char *prefix = cw_keys_expand(CW_TEXT(OUTPUT_PREFIX), false);
	char *time = CW_IS_ON(TIME_OUTPUT) ? launch_time() : cw_strdup("");
	char number[16] = "";

	if (suffix >= 0)
		snprintf(number, sizeof(number), "-%d", suffix);

	char *path = *name == '/' ? cw_format("%s%s%s", name, number, extension)
	                          : cw_format("%s/%s%s%s%s%s%s", *folder ? folder : ".", time,
	                                      *time ? "/" : "", prefix, name, number, extension);

	free(time);
	free(prefix);
	free(folder);
	return path;
}

int cw_make_folders_for(const char *path, struct cw_error *error)
{
	char *folder = cw_strdup(path);
	int result = 0;

	for (char *slash = folder; !result && *slash && (slash = strchr(slash + 1, '/'));
	     *slash = '/') {
		*slash = 0;
		if (mkdir(folder, 0777) && errno != EEXIST)
			result = cw_fail_errno(error, "cannot create the folder %s", folder);
	}
	free(folder);
	return result;
}
