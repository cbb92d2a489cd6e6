#include "platform.h"

const char *syn_vector_path(void) {
#if defined(SYN_SSE2)
    return "sse2";
#elif defined(SYN_NEON)
    return "neon";
#else
    return "portable";
#endif
}
