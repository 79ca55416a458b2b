/* The user API of Omnitrace, served by Causeway. Link with -lomnitrace-user. */
#ifndef OMNITRACE_USER_H_
#define OMNITRACE_USER_H_

#define CW_LOWER_(name) omnitrace_##name
#define CW_UPPER_(name) OMNITRACE_##name
#include "../causeway/user_api.inc"

#define OMNITRACE_USER_CALLBACKS_INIT                                      \
	{                                                                  \
		NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL \
	}

#endif
