// What every kernel may need: what to inline, what to compile twice, and which work-group it is in.
#ifndef COMPUTE_INLINE_CL
#define COMPUTE_INLINE_CL

// For functions whose constant arguments and arrays must dissolve into their callers to be quick. Mesa's
// front end does not optimise, and its llvmpipe takes many minutes over an FFT that is inlined whole.
#ifdef __OPTIMIZE__
#define INLINE static inline __attribute__((always_inline))
#else
#define INLINE static inline
#endif

// For functions that every item of a group must call, since in the GPU form they reach a barrier. llvmpipe
// crashes on a barrier that is left within a function.
#if CPU_FORM
#define TEAMWORK static inline
#else
#define TEAMWORK static inline __attribute__((always_inline))
#endif

// For the long parts of a kernel. PoCL generates a kernel's code three times over, once for each way of
// calling it, but these only once. They must not ask for a work-item's number, or it inlines them after all.
#if CPU_FORM
#define OUTLINED static __attribute__((noinline))
#define OUTLINED_TEAMWORK OUTLINED
#else
#define OUTLINED INLINE
#define OUTLINED_TEAMWORK TEAMWORK
#endif

// A long launch runs in pieces, in each of which get_group_id starts again from 0. These do not.
INLINE size_t group_index_along(uint dimension) {
    return get_group_id(dimension) +
           (CPU_FORM ? 0 : get_global_offset(dimension) / get_local_size(dimension));
}

INLINE size_t group_index(void) {
    return group_index_along(0);
}

// The third dimension's index. A batched kernel has the definition in device/batch.cl.
#ifndef OWN_PLANE
#define OWN_PLANE get_global_id(2)
#endif

// values[index], of `count` private values. A GPU cannot index its registers, and NVIDIA's compiler would
// keep the values in memory.
#if CPU_FORM
#define PRIVATE_ELEMENT(values, count, index) (values)[index]
#define SET_PRIVATE_ELEMENT(values, count, index, value) ((values)[index] = (value))
#else
#define PRIVATE_ELEMENT select_element
INLINE float select_element(const float *values, uint count, uint index) {
    float chosen = values[0];
#pragma unroll
    for (uint i = 1; i < count; i++) {
        const float value = values[i];
        chosen = i == index ? value : chosen;
    }
    return chosen;
}
#define SET_PRIVATE_ELEMENT replace_element
INLINE void replace_element(float *values, uint count, uint index, float value) {
#pragma unroll
    for (uint i = 0; i < count; i++) {
        const float old = values[i];
        values[i] = i == index ? value : old;
    }
}
#endif

// Runs a statement in which the bool `name` is the condition. On a CPU it is compiled once for each value,
// since a branch within a short loop costs it registers and a sixth of its speed.
#define WITH_CONSTANT(name, condition, statement)                                                            \
    if (CPU_FORM && (condition)) {                                                                           \
        const bool name = true;                                                                              \
        statement;                                                                                           \
    } else {                                                                                                 \
        const bool name = !CPU_FORM && (condition);                                                          \
        statement;                                                                                           \
    }

#endif
