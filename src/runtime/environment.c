#include "runtime/environment.h"

#include <dlfcn.h>
#include <unistd.h>

#include "runtime/runtime.h"

#define PRELOAD "LD_PRELOAD="
#define RUN CW_RUN_VARIABLE "="
#define CUDA CW_CUDA_VARIABLE "="
#define NR_VARIABLES 3u

static const char *library;
static char cuda_entry[sizeof(CUDA) + PATH_MAX];

static const char *value_in(const char *entry, const char *prefix)
{
	size_t length = strlen(prefix);

	return strncmp(entry, prefix, length) ? NULL : entry + length;
}

/* The last one counts, as it does for the loader. */
static const char *find_value(char *const *envp, const char *prefix)
{
	const char *found = NULL;

	for (; envp && *envp; envp++)
		if (value_in(*envp, prefix))
			found = value_in(*envp, prefix);
	return found;
}

bool cw_environment_read(char *const *envp)
{
	const char *run = find_value(envp, RUN), *cuda = find_value(envp, CUDA);
	Dl_info self;

	if (!run || strlen(run) != CW_RUN_VALUE_CHARS || !dladdr(&library, &self))
		return false;
	library = self.dli_fname;
	memcpy(cw_runtime.run_value, run, CW_RUN_VALUE_CHARS);
	cw_runtime.paused = run[CW_RUN_VALUE_CHARS - 1] == '1';
	if (cuda && strstr(cuda, CW_CUDA_PLUGIN_FILE) && strlen(cuda) < PATH_MAX)
		stpcpy(stpcpy(cuda_entry, CUDA), cuda);
	return true;
}

bool cw_environment_is_foreign(char *const *envp)
{
	const char *run = find_value(envp, RUN);

	return run && strlen(run) == CW_RUN_VALUE_CHARS &&
	       strncmp(run, cw_runtime.run_value, CW_SOCKET_NAME_CHARS) != 0;
}

static char *put_run_value(char *out)
{
	out = mempcpy(out, cw_runtime.run_value, CW_RUN_VALUE_CHARS - 1);
	return stpcpy(out, cw_runtime.paused ? "1" : "0");
}

void cw_environment_refresh(char *const *envp)
{
	char *run = (char *)find_value(envp, RUN);

	if (run && strlen(run) == CW_RUN_VALUE_CHARS && !cw_environment_is_foreign(envp))
		run[CW_RUN_VALUE_CHARS - 1] = cw_runtime.paused ? '1' : '0';
}

bool cw_environment_is_current(char *const *envp)
{
	const char *run = find_value(envp, RUN), *preload = find_value(envp, PRELOAD);
	char wanted[CW_RUN_VALUE_CHARS + 1];

	put_run_value(wanted);
	return run && !strcmp(run, wanted) && preload && strstr(preload, library) &&
	       (!*cuda_entry || find_value(envp, CUDA));
}

bool cw_environment_owns(const char *entry)
{
	return value_in(entry, PRELOAD) || value_in(entry, RUN) || entry == cuda_entry;
}

static size_t count_entries(char *const *envp)
{
	size_t count = 0;

	while (envp && envp[count])
		count++;
	return count;
}

size_t cw_environment_scratch_slots(char *const *envp)
{
	const char *preload = find_value(envp, PRELOAD);
	size_t text_bytes = sizeof(RUN) + CW_RUN_VALUE_CHARS + sizeof(PRELOAD ":") +
	                    strlen(library) + (preload ? strlen(preload) : 0);

	return count_entries(envp) + NR_VARIABLES + 1 + text_bytes / sizeof(char *) + 1;
}

/* The program's own preloads, then ours if the child could load it. False if there are none. */
static bool put_preload(char *out, const char *theirs)
{
	char *start = out = stpcpy(out, PRELOAD);

	while (theirs && *(theirs += strspn(theirs, ": "))) {
		size_t length = strcspn(theirs, ": ");

		if (length != strlen(library) || strncmp(theirs, library, length) != 0)
			out = stpcpy(mempcpy(out, theirs, length), ":");
		theirs += length;
	}
	/* After chroot() or a change of user, the loader would complain on the child's stderr. */
	if (!cw_syscall(SYS_access, library, R_OK))
		stpcpy(out, library);
	else if (out > start)
		out[-1] = 0;
	return *start;
}

char *const *cw_environment_for_child(char *const *envp, char **scratch)
{
	if (cw_environment_is_current(envp) && !cw_syscall(SYS_access, library, R_OK))
		return envp;

	size_t count = count_entries(envp), kept = 0;
	char *text = (char *)(scratch + count + NR_VARIABLES + 1);

	for (size_t i = 0; i < count; i++)
		if (!cw_environment_owns(envp[i]))
			scratch[kept++] = envp[i];
	scratch[kept++] = text;
	text = put_run_value(stpcpy(text, RUN)) + 1;
	if (put_preload(text, find_value(envp, PRELOAD)))
		scratch[kept++] = text;
	if (*cuda_entry && !find_value(envp, CUDA))
		scratch[kept++] = cuda_entry;
	scratch[kept] = NULL;
	return scratch;
}
