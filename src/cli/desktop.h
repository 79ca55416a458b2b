#pragma once

/* Shows the file in the user's browser, if there is a desktop. Does not wait for it. */
void cw_desktop_open(const char *path);
