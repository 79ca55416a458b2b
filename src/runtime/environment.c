#include "runtime/environment.h"

#include <dlfcn.h>
#include <unistd.h>

#include "format/plugins.h"
#include "runtime/gate.h"

#define PRELOAD "LD_PRELOAD="
#define RUN CW_RUN_VARIABLE "="
#define NR_VARIABLES (2u + CW_NR_PLUGINS)

static const char *library;
/* "VARIABLE=path" for each plug-in that this process was offered; else "". */
static char plugin_entries[CW_NR_PLUGINS][64 + PATH_MAX];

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

static const char *variable_value(char *const *envp, const char *variable)
{
	char prefix[64];

	stpcpy(stpcpy(prefix, variable), "=");
	return find_value(envp, prefix);
}

static bool has_rival(char *const *envp, unsigned id)
{
	return cw_plugins[id].rival && variable_value(envp, cw_plugins[id].rival);
}

static bool lacks_plugin(char *const *envp, unsigned id)
{
	return *plugin_entries[id] && !variable_value(envp, cw_plugins[id].variable) &&
	       !has_rival(envp, id);
}

static void keep_plugin(char *const *envp, unsigned id)
{
	const struct cw_plugin *plugin = &cw_plugins[id];
	const char *value = variable_value(envp, plugin->variable);

	if (!value || !strstr(value, plugin->file) || strlen(value) >= PATH_MAX)
		return;
	/* A job script has set its own tool. Ours is renamed in place, as entries cannot be
	 * removed. */
	if (has_rival(envp, id))
		((char *)value)[-2] = '_';
	else
		stpcpy(stpcpy(stpcpy(plugin_entries[id], plugin->variable), "="), value);
}

bool cw_environment_read(char *const *envp)
{
	const char *run = find_value(envp, RUN);
	Dl_info self;

	if (!run || strlen(run) != CW_RUN_VALUE_CHARS || !dladdr(&library, &self))
		return false;
	library = self.dli_fname;
	memcpy(cw_runtime.run_value, run, CW_RUN_VALUE_CHARS);
	cw_runtime.paused = (uint32_t)(run[CW_RUN_VALUE_CHARS - 1] - CW_NOT_PAUSED);
	for (unsigned id = 0; id < CW_NR_PLUGINS; id++)
		keep_plugin(envp, id);
	return true;
}

const char *cw_environment_library(void)
{
	return library;
}

bool cw_environment_is_foreign(char *const *envp)
{
	const char *run = find_value(envp, RUN);

	return run && strlen(run) == CW_RUN_VALUE_CHARS &&
	       strncmp(run, cw_runtime.run_value, CW_SOCKET_NAME_CHARS) != 0;
}

static char inherited_pause(void)
{
	if (!cw_gate_is_paused())
		return CW_NOT_PAUSED;
	return cw_runtime.paused == 1 ? CW_PAUSED_UNTIL_FIRST_START : CW_PAUSED_UNTIL_NEXT_START;
}

static char *put_run_value(char *out)
{
	out = mempcpy(out, cw_runtime.run_value, CW_RUN_VALUE_CHARS - 1);
	return stpcpy(out, (char[]){ inherited_pause(), 0 });
}

void cw_environment_refresh(char *const *envp)
{
	char *run = (char *)find_value(envp, RUN);

	if (run && strlen(run) == CW_RUN_VALUE_CHARS && !cw_environment_is_foreign(envp))
		run[CW_RUN_VALUE_CHARS - 1] = inherited_pause();
}

bool cw_environment_is_current(char *const *envp)
{
	const char *run = find_value(envp, RUN), *preload = find_value(envp, PRELOAD);
	char wanted[CW_RUN_VALUE_CHARS + 1];

	for (unsigned id = 0; id < CW_NR_PLUGINS; id++)
		if (lacks_plugin(envp, id))
			return false;
	put_run_value(wanted);
	return run && !strcmp(run, wanted) && preload && strstr(preload, library);
}

bool cw_environment_owns(const char *entry)
{
	return value_in(entry, PRELOAD) || value_in(entry, RUN) ||
	       (uintptr_t)entry - (uintptr_t)plugin_entries < sizeof(plugin_entries);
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
	for (unsigned id = 0; id < CW_NR_PLUGINS; id++)
		if (lacks_plugin(envp, id))
			scratch[kept++] = plugin_entries[id];
	scratch[kept] = NULL;
	return scratch;
}
