#pragma once

/* A new string: the folder with our libraries, found from where this program is. */
char *cw_library_folder(void);
/* A new string: the folder that holds bin, lib, include and share. */
char *cw_install_prefix(void);
