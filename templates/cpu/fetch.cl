// OpenCL's own prefetch() does nothing on PoCL, and simulators lack the builtin.
#if defined(__x86_64__) || defined(__aarch64__)
#define FETCH(p) __builtin_prefetch(p, 0, 2)
#else
#define FETCH(p) (void)0
#endif
