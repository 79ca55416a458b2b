/* GCC's libgomp has no OMPT, so the program's calls of it are wrapped. */
#pragma once

/* The target for a stub of that entry point, or NULL if it is not traced. */
void *cw_gomp_wrapper(const char *name);
