/*
 * What glibc gained after 2.28. A runtime that is built for an old glibc also runs on new ones, so
 * it asks for these when it is loaded, never when it is compiled.
 */
#pragma once

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/epoll.h>
#include <unistd.h>

#if !__GLIBC_PREREQ(2, 30)
int pthread_mutex_clocklock(pthread_mutex_t *, clockid_t, const struct timespec *);
int pthread_rwlock_clockrdlock(pthread_rwlock_t *, clockid_t, const struct timespec *);
int pthread_rwlock_clockwrlock(pthread_rwlock_t *, clockid_t, const struct timespec *);
int pthread_cond_clockwait(pthread_cond_t *, pthread_mutex_t *, clockid_t, const struct timespec *);
int sem_clockwait(sem_t *, clockid_t, const struct timespec *);
#endif

#if !__GLIBC_PREREQ(2, 32)
int pthread_attr_getsigmask_np(const pthread_attr_t *, sigset_t *);
#endif

#if !__GLIBC_PREREQ(2, 34)
pid_t _Fork(void);
int execveat(int, const char *, char *const[], char *const[], int);
#endif

#if !__GLIBC_PREREQ(2, 35)
struct dl_find_object {
	unsigned long long dlfo_flags;
	void *dlfo_map_start, *dlfo_map_end;
	struct link_map *dlfo_link_map;
	void *dlfo_eh_frame;
	unsigned long long dlfo_reserved[7];
};

int _dl_find_object(void *, struct dl_find_object *);
int epoll_pwait2(int, struct epoll_event *, int, const struct timespec *, const sigset_t *);
#endif

#ifndef AT_MINSIGSTKSZ
#define AT_MINSIGSTKSZ 51
#endif

/* NULL where libc lacks them. */
#pragma weak pthread_attr_getsigmask_np
#pragma weak _dl_find_object
