/* Following the process through fork and to its exit. */
#pragma once

void cw_fork_setup(void);
/* In the parent, before any kind of fork. */
void cw_fork_before(void);
/* After it: in the parent, and in the child as soon as the fork is noticed. */
void cw_fork_resume_parent(void);
void cw_fork_adopt_child(void);

void cw_exit_setup(void);
