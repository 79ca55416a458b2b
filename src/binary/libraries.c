#include "binary/libraries.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "binary/elf_file.h"

/* A new string, or NULL. */
static char *loader_of(const char *program)
{
	struct cw_elf_file file = cw_elf_open(open(program, O_RDONLY | O_CLOEXEC));
	Elf_Data *data = elf_rawdata(cw_elf_section(file.elf, ".interp", NULL), NULL);
	char *loader = data && data->d_buf ? cw_strndup(data->d_buf, data->d_size) : NULL;

	cw_elf_close(&file);
	return loader;
}

/* Lines are "\tNAME => PATH (ADDRESS)", or "\tPATH (ADDRESS)". */
static void read_list(FILE *in, cw_text_vec *paths)
{
	char *line = NULL;

	for (size_t capacity = 0; getline(&line, &capacity, in) > 0;) {
		const char *arrow = strstr(line, " => "), *path = arrow ? arrow + 4 : line + 1;
		const char *end = strrchr(path, '(');

		if (end && end > path && strchr(path, '/'))
			cw_vec_push(paths, cw_strndup(path, (size_t)(end - path - 1)));
	}
	free(line);
}

cw_text_vec cw_libraries_of(const char *program)
{
	char *loader = loader_of(program), *words[] = { loader, "--list", (char *)program, NULL };
	posix_spawn_file_actions_t actions;
	cw_text_vec paths = { 0 };
	int ends[2];
	pid_t pid;

	if (loader && !pipe2(ends, O_CLOEXEC)) {
		posix_spawn_file_actions_init(&actions);
		posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
		posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);

		bool has_started = !posix_spawn(&pid, loader, &actions, NULL, words, environ);
		FILE *in = fdopen(ends[0], "r");

		posix_spawn_file_actions_destroy(&actions);
		close(ends[1]);
		if (!in)
			cw_out_of_memory();
		read_list(in, &paths);
		fclose(in);
		if (has_started)
			waitpid(pid, NULL, 0);
	}
	free(loader);
	return paths;
}
