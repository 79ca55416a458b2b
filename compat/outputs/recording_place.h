/* Where the recording goes among the outputs. Both return new strings. */
#pragma once

/* Where to record. The ranks of a job share it. */
char *cw_recording_place(void);
/* For any other run, once the keys have the program's pid. Returns where it is now. */
char *cw_recording_move(const char *from);
