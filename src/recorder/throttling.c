#include "recorder/throttling.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "format/hindrances.h"
#include "recorder/procfs.h"

#define PROGRAM 1u

static bool lists_cpu(const char *list)
{
	for (const char *at = list; *at; at += strcspn(at, ","), at += !!*at)
		if (strcspn(at, ",") == strlen("cpu") && cw_text_starts_with(at, "cpu"))
			return true;
	return false;
}

/* Lines are "ID:CONTROLLERS:PATH". Version 2 lists none, and has those that version 1 leaves. */
static const char *find_path(char *membership, bool *is_version_1)
{
	const char *unified = NULL;

	for (char *line; (line = strsep(&membership, "\n"));) {
		strsep(&line, ":");

		const char *controllers = strsep(&line, ":");

		*is_version_1 = line && lists_cpu(controllers);
		if (*is_version_1)
			return line;
		if (line && !*controllers)
			unified = line;
	}
	return unified;
}

/* Returns the cgroup's folder as a new string, or NULL. `top` is the length of the mount point. */
static char *find_folder(const char *proc, const char *path, bool is_version_1, size_t *top)
{
	char *name = cw_format("%s/self/mountinfo", proc), *line = NULL, *folder = NULL;
	FILE *mounts = fopen(name, "re");

	for (size_t size = 0; mounts && !folder && getline(&line, &size, mounts) > 0;) {
		const char *tail = strstr(line, " - ");
		char root[1024], point[1024], type[16], options[256];

		if (!tail || sscanf(line, "%*s %*s %*s %1023s %1023s", root, point) != 2 ||
		    sscanf(tail, " - %15s %*s %255s", type, options) != 2 ||
		    strcmp(type, is_version_1 ? "cgroup" : "cgroup2") != 0 ||
		    (is_version_1 && !lists_cpu(options)))
			continue;

		/* A container may be shown only its own part of the tree. */
		size_t shown = strcmp(root, "/") ? strlen(root) : 0;

		*top = strlen(point);
		if (!strncmp(path, root, shown) && (!path[shown] || path[shown] == '/'))
			folder = cw_format("%s%s", point, strcmp(path, "/") ? path + shown : "");
	}
	if (mounts)
		fclose(mounts);
	free(line);
	free(name);
	return folder;
}

/* No limit is "max" in version 2, and -1 in version 1. */
static bool read_limit(struct cw_limited_group *group, const char *folder)
{
	char quota[64], period[64], *end;

	if (cw_file_read_text(quota, sizeof(quota), "%s/cpu.max", folder))
		cw_file_read_text(quota, sizeof(quota), "%s/cpu.cfs_quota_us", folder);

	long long quota_us = strtoll(quota, &end, 10);

	if (quota_us <= 0)
		return false;
	if (*end != ' ')
		cw_file_read_text(end = period, sizeof(period), "%s/cpu.cfs_period_us", folder);
	group->quota_ns = (uint64_t)quota_us * CW_NS_PER_US;
	group->period_ns = strtoull(end, NULL, 10) * CW_NS_PER_US;
	return group->period_ns;
}

/*
 * The time for which it was stopped since the last reading. In a period that was cut short it ran
 * for its quota, and the rest was throttled; both are summed over the same cores.
 */
static uint64_t read_stopped_ns(struct cw_limited_group *group)
{
	struct cw_limited_group before = *group;
	char text[1024];
	uint64_t us;

	cw_file_read_text(text, sizeof(text), "%s/cpu.stat", group->folder);
	cw_procfs_field(text, "nr_throttled ", &group->nr_throttled);
	if (cw_procfs_field(text, "throttled_usec ", &us))
		group->throttled_ns = us * CW_NS_PER_US;
	else
		cw_procfs_field(text, "throttled_time ", &group->throttled_ns);

	double periods = (double)cw_excess(group->nr_throttled, before.nr_throttled);
	double throttled_ns = (double)cw_excess(group->throttled_ns, before.throttled_ns);

	if (!periods)
		return 0;
	return (uint64_t)(periods * (double)group->period_ns * throttled_ns /
	                  (throttled_ns + periods * (double)group->quota_ns));
}

void cw_throttling_free(struct cw_throttling *throttling)
{
	cw_vec_each(group, &throttling->groups)
		free(group->folder);
	cw_vec_free(&throttling->groups);
	free(throttling->membership);
	throttling->membership = NULL;
}

/* A wrapper such as systemd-run moves the program after its start. */
static void follow_program(struct cw_throttling *throttling)
{
	char text[4096];
	bool is_version_1 = false;
	size_t top = 0;

	if (cw_file_read_text(text, sizeof(text), "%s/%d/cgroup", throttling->proc,
	                      throttling->pid) ||
	    (throttling->membership && !strcmp(text, throttling->membership)))
		return;
	cw_throttling_free(throttling);
	throttling->membership = cw_strdup(text);

	const char *path = find_path(text, &is_version_1);
	char *folder = path ? find_folder(throttling->proc, path, is_version_1, &top) : NULL;

	for (char *end = folder ? folder + strlen(folder) : NULL; end && end >= folder + top;
	     end = strrchr(folder, '/')) {
		struct cw_limited_group group = { 0 };

		*end = 0;
		if (!read_limit(&group, folder))
			continue;
		group.folder = cw_strdup(folder);
		read_stopped_ns(&group);
		cw_vec_push(&throttling->groups, group);
	}
	free(folder);
}

static uint32_t add_counter(struct cw_catalog *catalog, const char *name)
{
	return cw_catalog_put_track(
		catalog,
		&(struct cw_track_description){
			.kind = CW_TRACK_COUNTER, .process = PROGRAM, .name = name, .unit = "%" });
}

void cw_throttling_poll(struct cw_throttling *throttling, struct cw_catalog *catalog,
                        struct cw_encoder *encoder, uint64_t ns)
{
	const struct cw_limited_group *worst = NULL;
	uint64_t since_ns = throttling->polled_ns, most_ns = 0;

	cw_vec_each(group, &throttling->groups) {
		uint64_t stopped_ns = read_stopped_ns(group);

		worst = stopped_ns > most_ns ? group : worst;
		most_ns = CW_MAX(most_ns, stopped_ns);
	}
	if (worst && !throttling->track) {
		throttling->track = add_counter(catalog, CW_THROTTLED_COUNTER);
		cw_encode_metric(encoder, add_counter(catalog, CW_CPU_LIMIT_COUNTER), since_ns,
		                 100 * worst->quota_ns / worst->period_ns);
	}

	/* The kernel counts a period at its end, so what does not fit here goes to the next. */
	uint64_t length_ns = CW_MAX(cw_excess(ns, since_ns), 1);
	uint64_t shown_ns = CW_MIN(most_ns + throttling->carried_ns, length_ns);
	uint64_t percent = (100 * shown_ns + length_ns / 2) / length_ns;

	throttling->carried_ns += most_ns - shown_ns;
	if (percent != throttling->percent)
		cw_encode_metric(encoder, throttling->track, since_ns, percent);
	throttling->percent = percent;
	throttling->polled_ns = ns;
	follow_program(throttling);
}
