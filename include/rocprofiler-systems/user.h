/* The user API of rocprof-sys, served by Causeway. Link with -lrocprof-sys-user. */
#ifndef ROCPROFSYS_USER_H_
#define ROCPROFSYS_USER_H_

#define CW_LOWER_(name) rocprofsys_##name
#define CW_UPPER_(name) ROCPROFSYS_##name
#include "../causeway/user_api.inc"

#define ROCPROFSYS_USER_CALLBACKS_INIT                                     \
	{                                                                  \
		NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL \
	}

#endif
