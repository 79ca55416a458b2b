/* What can be known about a program before it runs. */
#pragma once

/* Searches PATH as a shell does. A new string, or NULL with errno set. */
char *cw_program_find(const char *name);
/* Why the runtime cannot be loaded into it, with the remedy; NULL if it can, as far as we see. */
const char *cw_program_obstacle(const char *path);
