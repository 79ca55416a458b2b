#pragma once

/* A new string: the folder with our libraries, found from where this program is. */
char *cw_library_folder(void);
