#include "import/folder.h"

#include <dirent.h>
#include <sys/stat.h>

#include "base/text.h"

#define MAX_DEPTH 3u

static const char *const endings[] = { ".db", ".json", ".csv" };

static struct cw_slice unzipped(const char *path)
{
	struct cw_slice name = cw_slice_of(path);

	cw_slice_take_suffix(&name, ".gz");
	return name;
}

/* Takes the ending off, and gives its place in the list. */
static size_t take_ending(struct cw_slice *name)
{
	size_t place = 0;

	while (place < CW_COUNT(endings) && !cw_slice_take_suffix(name, endings[place]))
		place++;
	return place;
}

static size_t ending_of(const char *path)
{
	struct cw_slice name = unzipped(path);

	return take_ending(&name);
}

bool cw_folder_is_named_as_trace(const char *path)
{
	return ending_of(path) < CW_COUNT(endings);
}

struct cw_slice cw_folder_run(const char *path)
{
	static const char *const tables[] = { "results", "agent_info", "kernel_trace",
		                              "memory_copy_trace" };
	struct cw_slice name = unzipped(path);

	take_ending(&name);
	for (size_t i = 0; i < CW_COUNT(tables); i++)
		if (cw_slice_take_suffix(&name, tables[i]))
			return name;
	/* Such as hip_api_trace and marker_api_trace. */
	if (cw_slice_take_suffix(&name, "_api_trace"))
		while (name.size && !strchr("_/", name.at[name.size - 1]))
			name.size--;
	return name;
}

static int compare_slices(struct cw_slice a, struct cw_slice b)
{
	int order = memcmp(a.at, b.at, CW_MIN(a.size, b.size));

	return order ? order : CW_ORDER(a.size, b.size);
}

bool cw_folder_repeats(const char *first, const char *second)
{
	return !compare_slices(unzipped(first), unzipped(second)) ||
	       (!compare_slices(cw_folder_run(first), cw_folder_run(second)) &&
	        ending_of(first) != ending_of(second));
}

static int compare_paths(const void *left, const void *right)
{
	const char *a = *(const char *const *)left, *b = *(const char *const *)right;
	struct cw_slice runs[] = { cw_folder_run(a), cw_folder_run(b) };
	char *texts[] = { cw_strndup(runs[0].at, runs[0].size),
		          cw_strndup(runs[1].at, runs[1].size) };
	/* So that rank2 comes before rank10. */
	int order = strverscmp(texts[0], texts[1]);

	free(texts[0]);
	free(texts[1]);
	if (!order)
		order = CW_ORDER(ending_of(a), ending_of(b));
	return order ? order : strcmp(a, b);
}

bool cw_folder_holds(const char *path, const char *ending)
{
	DIR *folder = opendir(path);
	bool is_there = false;

	for (struct dirent *entry; folder && !is_there && (entry = readdir(folder));)
		is_there = cw_text_ends_with(entry->d_name, ending);
	if (folder)
		closedir(folder);
	return is_there;
}

static int list(const char *path, unsigned depth, cw_text_vec *paths, struct cw_error *error)
{
	DIR *folder = opendir(path);
	int result = 0;

	if (!folder)
		return cw_fail_errno(error, "cannot read %s", path);
	for (struct dirent *entry; !result && (entry = readdir(folder));) {
		char *inner = cw_format("%s%s%s", path, cw_text_ends_with(path, "/") ? "" : "/",
		                        entry->d_name);
		struct stat status;
		bool is_visible = entry->d_name[0] != '.' && !stat(inner, &status);

		if (is_visible && S_ISREG(status.st_mode))
			cw_vec_push(paths, cw_strdup(inner));
		else if (is_visible && S_ISDIR(status.st_mode) && entry->d_type != DT_LNK &&
		         depth < MAX_DEPTH)
			result = list(inner, depth + 1, paths, error);
		free(inner);
	}
	closedir(folder);
	return result;
}

int cw_folder_list(const char *folder, cw_text_vec *paths, struct cw_error *error)
{
	int result = list(folder, 0, paths, error);

	cw_vec_sort(paths, compare_paths);
	return result;
}
