#include "router/nesting.h"

#ifdef _MSC_VER
static __declspec(thread) syn_nesting nesting;
#else
static _Thread_local syn_nesting nesting;
#endif

syn_nesting *syn_thread_nesting(void) { return &nesting; }
