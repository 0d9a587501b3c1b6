// Vectors at any float's address. PoCL breaks vload and vstore into pieces; an access through these stays
// whole.
#ifndef COMPUTE_UNALIGNED_CL
#define COMPUTE_UNALIGNED_CL

// Comes once in a program, before UNALIGNED is used with that type.
#define DECLARE_UNALIGNED(type)                                                                              \
    typedef struct __attribute__((packed, aligned(4))) {                                                     \
        type value;                                                                                          \
    } unaligned_##type

// The vector that starts at a global float, to read or to assign to.
#define UNALIGNED(type, address) (((__global unaligned_##type *)(address))->value)

#endif
