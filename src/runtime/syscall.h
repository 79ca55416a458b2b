/* For interposers that make a system call themselves. */
#pragma once

/* The kernel's result as libc gives it: a failure becomes -1, with errno set. */
long cw_syscall_result(long result);
