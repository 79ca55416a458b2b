#include "cli/gpu_checks.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "cli/install.h"

#define PATIENCE_S 60u

struct answer {
	enum cw_backend_state state;
	char text[1024];
};

static void *find_in_plugin(enum cw_plugin_id plugin, const char *symbol)
{
	char *folder = cw_library_folder(),
	     *path = cw_format("%s/%s", folder, cw_plugins[plugin].file);
	void *library = dlopen(path, RTLD_LAZY);

	free(path);
	free(folder);
	return library ? dlsym(library, symbol) : NULL;
}

static _Noreturn void answer_in_child(enum cw_plugin_id plugin, struct answer *answer)
{
	__typeof__(cw_backend_check) *check = find_in_plugin(plugin, "cw_backend_check");

	alarm(PATIENCE_S);
	if (check) {
		answer->state = check(answer->text, sizeof(answer->text));
	} else {
		answer->state = CW_BACKEND_ABSENT;
		snprintf(answer->text, sizeof(answer->text),
		         "this build lacks %s. Build again with the vendor's headers installed",
		         cw_plugins[plugin].file);
	}
	_exit(0);
}

enum cw_backend_state cw_gpu_check(enum cw_plugin_id plugin, char *text, size_t capacity)
{
	struct answer *answer = mmap(NULL, sizeof(*answer), PROT_READ | PROT_WRITE,
	                             MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	int status = -1;

	if (answer == MAP_FAILED)
		cw_out_of_memory();

	pid_t child = fork();

	if (!child)
		answer_in_child(plugin, answer);
	if (child > 0)
		waitpid(child, &status, 0);

	enum cw_backend_state state = status ? CW_BACKEND_LIMITED : answer->state;

	snprintf(text, capacity, "%s",
	         status ? "the vendor's library crashed or hung when asked for its devices"
	                : answer->text);
	munmap(answer, sizeof(*answer));
	return state;
}

const char *cw_gpu_exercise(const char *source, unsigned nr_kernels)
{
	for (unsigned id = 0; id < CW_NR_PLUGINS; id++) {
		__typeof__(cw_backend_exercise) *exercise =
			strcmp(cw_plugins[id].source, source)
				? NULL
				: find_in_plugin(id, "cw_backend_exercise");

		if (exercise)
			return exercise(nr_kernels);
	}
	return "there is no such plug-in";
}
