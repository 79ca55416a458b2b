/* The variables that carry a run from a process to the programs that it starts. */
#pragma once

#include "base/compiler.h"

/* Remembers them. False if this process is no part of a run. */
bool cw_environment_read(char *const *envp);
/* Whether `envp` belongs to another run, started inside ours. */
bool cw_environment_is_foreign(char *const *envp);
/* Puts the pause state right in place, for children that get `envp` without our seeing it. */
void cw_environment_refresh(char *const *envp);
/* Whether `envp` has all that a child needs. */
bool cw_environment_is_current(char *const *envp);

/* How many pointers of scratch space cw_environment_for_child() needs. */
size_t cw_environment_scratch_slots(char *const *envp);
/* `envp` with our variables put right. Allocates nothing, so a vfork child may call it. */
char *const *cw_environment_for_child(char *const *envp, char **scratch);
/* Whether a "NAME=value" entry is one of ours. */
bool cw_environment_owns(const char *entry);
/* The path of the runtime itself. */
const char *cw_environment_library(void);
