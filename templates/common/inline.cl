// For functions that take a kernel's local array: one that PoCL leaves out of line may get another copy of the array.
// Not for functions that return a struct, such as a complex number, which Oclgrind cannot inline.
#define INLINE static inline __attribute__((always_inline))
