/* Progress points under the names of rocprof-sys. Each macro brings its own semicolon. */
#ifndef ROCPROFSYS_CAUSAL_H_
#define ROCPROFSYS_CAUSAL_H_

#ifndef ROCPROFSYS_CAUSAL_ENABLED
#define ROCPROFSYS_CAUSAL_ENABLED 1
#endif

#if ROCPROFSYS_CAUSAL_ENABLED > 0
#include "user.h"
#define ROCPROFSYS_CAUSAL_CALL_(call) rocprofsys_user_##call;
#else
#define ROCPROFSYS_CAUSAL_CALL_(call)
#endif

#ifndef ROCPROFSYS_CAUSAL_LABEL
#define ROCPROFSYS_CAUSAL_STR2(text) #text
#define ROCPROFSYS_CAUSAL_STR(text) ROCPROFSYS_CAUSAL_STR2(text)
#define ROCPROFSYS_CAUSAL_LABEL __FILE__ ":" ROCPROFSYS_CAUSAL_STR(__LINE__)
#endif

#ifndef ROCPROFSYS_CAUSAL_PROGRESS
#define ROCPROFSYS_CAUSAL_PROGRESS ROCPROFSYS_CAUSAL_CALL_(progress(ROCPROFSYS_CAUSAL_LABEL))
#endif
#ifndef ROCPROFSYS_CAUSAL_PROGRESS_NAMED
#define ROCPROFSYS_CAUSAL_PROGRESS_NAMED(label) ROCPROFSYS_CAUSAL_CALL_(progress(label))
#endif
#ifndef ROCPROFSYS_CAUSAL_BEGIN
#define ROCPROFSYS_CAUSAL_BEGIN(label) ROCPROFSYS_CAUSAL_CALL_(push_region(label))
#endif
#ifndef ROCPROFSYS_CAUSAL_END
#define ROCPROFSYS_CAUSAL_END(label) ROCPROFSYS_CAUSAL_CALL_(pop_region(label))
#endif

#endif
