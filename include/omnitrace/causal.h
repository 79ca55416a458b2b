/* Progress points under the names of Omnitrace. Each macro brings its own semicolon. */
#ifndef OMNITRACE_CAUSAL_H_
#define OMNITRACE_CAUSAL_H_

#ifndef OMNITRACE_CAUSAL_ENABLED
#define OMNITRACE_CAUSAL_ENABLED 1
#endif

#if OMNITRACE_CAUSAL_ENABLED > 0
#include "user.h"
#define OMNITRACE_CAUSAL_CALL_(call) omnitrace_user_##call;
#else
#define OMNITRACE_CAUSAL_CALL_(call)
#endif

#ifndef OMNITRACE_CAUSAL_LABEL
#define OMNITRACE_CAUSAL_STR2(text) #text
#define OMNITRACE_CAUSAL_STR(text) OMNITRACE_CAUSAL_STR2(text)
#define OMNITRACE_CAUSAL_LABEL __FILE__ ":" OMNITRACE_CAUSAL_STR(__LINE__)
#endif

#ifndef OMNITRACE_CAUSAL_PROGRESS
#define OMNITRACE_CAUSAL_PROGRESS OMNITRACE_CAUSAL_CALL_(progress(OMNITRACE_CAUSAL_LABEL))
#endif
#ifndef OMNITRACE_CAUSAL_PROGRESS_NAMED
#define OMNITRACE_CAUSAL_PROGRESS_NAMED(label) OMNITRACE_CAUSAL_CALL_(progress(label))
#endif
#ifndef OMNITRACE_CAUSAL_BEGIN
#define OMNITRACE_CAUSAL_BEGIN(label) OMNITRACE_CAUSAL_CALL_(push_region(label))
#endif
#ifndef OMNITRACE_CAUSAL_END
#define OMNITRACE_CAUSAL_END(label) OMNITRACE_CAUSAL_CALL_(pop_region(label))
#endif

#endif
