/* Following the process through fork and to its exit. */
#pragma once

struct link_map;

void cw_fork_setup(void);
/* In the parent, before any kind of fork. */
void cw_fork_before(void);
/* After it: in the parent, and in the child as soon as the fork is noticed. */
void cw_fork_resume_parent(void);
void cw_fork_adopt_child(void);

void cw_exit_setup(void);
/* For a script that ends its recording and runs on: sources hand over what they hold. */
void cw_exit_add_hand_over(void (*hand_over)(void));
void cw_exit_hand_over(void);
/* In a script that started its own recorder: has that finish, and waits until it has. */
void cw_exit_finish_recording(void);

/*
 * If dlopen() loaded the runtime, nothing calls it in libc's place. This makes the libraries that
 * have been loaded since the last call do so. One thread at a time.
 */
void cw_interpose_late(void);
/* From then on, the same for each library as it starts: it may take SIGTRAP before the next call.
 */
void cw_interpose_in(const struct link_map *map);
