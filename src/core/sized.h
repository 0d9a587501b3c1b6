// Public structs that start with `size_t size`, as they pass to and from a program of another release
// (docs/reference/c-api.md). Inline, since both libraries use them.
#ifndef GFOLD_CORE_SIZED_H
#define GFOLD_CORE_SIZED_H

#include "core/memory.h"

// The last field that each struct had in the first release. These lines never change.
#define GFOLD_FIRST_END_gfold_cluster user
#define GFOLD_FIRST_END_gfold_array level_count
#define GFOLD_FIRST_END_gfold_community_options seed
#define GFOLD_FIRST_END_gfold_design_recipe projection
#define GFOLD_FIRST_END_gfold_frame values
#define GFOLD_FIRST_END_gfold_front_end user
#define GFOLD_FIRST_END_gfold_image_maps prior_planes
#define GFOLD_FIRST_END_gfold_sdm_options seed
#define GFOLD_FIRST_END_gfold_sdm_schema offset
#define GFOLD_FIRST_END_gfold_sdm_survey offsets
#define GFOLD_FIRST_END_gfold_sky_frame first_channel
#define GFOLD_FIRST_END_gfold_sky_image north
#define GFOLD_FIRST_END_gfold_survey_files folds
#define GFOLD_FIRST_END_gfold_task_result metrics
#define GFOLD_FIRST_END_gfold_visibilities channel
#define GFOLD_FIRST_END_gfold_visibility_summary paired

// What `sizeof` gave while `member` was the last field.
// NOLINTBEGIN(bugprone-sizeof-expression): the field may be a pointer
#define GFOLD_SIZE_UP_TO(type, member)                                                                       \
    gfold_round_up(offsetof(type, member) + sizeof(((type *)0)->member), _Alignof(type))
// NOLINTEND(bugprone-sizeof-expression)

// The least that a caller may give. It is also the `size` of a struct that we lend and may get back: an old
// program's copy of one has our `size`, but only its own fields.
#define GFOLD_FIRST_SIZE(type) GFOLD_SIZE_UP_TO(type, GFOLD_FIRST_END_##type)

static inline size_t gfold_size_of(const void *sized) {
    size_t size = 0;
    memcpy(&size, sized, sizeof size);
    return size;
}

// A longer struct is refused, since we would ignore what its last fields ask for.
static inline gfold_status gfold_check_struct(const char *name, const void *given, size_t least,
                                              size_t our_size) {
    if (given == NULL) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "this call needs a %s, not NULL", name);
    }
    const size_t size = gfold_size_of(given);
    if (size < least || size > our_size) {
        return GFOLD_FAIL(GFOLD_ERROR_ARGUMENT,
                          "this %s gives its size as %zu, not %zu: call its init function first, or set its "
                          "size if it has none, and run with a library no older than the headers",
                          name, size, our_size);
    }
    return GFOLD_OK;
}

// Copies a caller's struct over ours, which holds the defaults for what theirs lacks.
static inline gfold_status gfold_adopt_struct(const char *name, const void *given, size_t least, void *ours,
                                              size_t our_size) {
    GFOLD_CHECK(gfold_check_struct(name, given, least, our_size));
    memcpy(ours, given, gfold_size_of(given));
    memcpy(ours, &our_size, sizeof our_size);
    return GFOLD_OK;
}

// Points a parameter at a whole copy, with zeros for what the caller's struct lacks, that lasts to the end of
// the block. It returns a failure, so it comes before anything that needs cleaning up.
#define GFOLD_ADOPT(type, pointer)                                                                           \
    type adopted_##pointer = {0};                                                                            \
    GFOLD_CHECK(                                                                                             \
        gfold_adopt_struct(#type, pointer, GFOLD_FIRST_SIZE(type), &adopted_##pointer, sizeof(type)));       \
    (pointer) = &adopted_##pointer

// Fills a caller's struct of `size` bytes from ours.
static inline void gfold_export_struct(void *theirs, size_t size, const void *ours, size_t our_size) {
    if (theirs != NULL && size >= sizeof size) {
        memset(theirs, 0, size);
        memcpy(theirs, ours, GFOLD_MIN(size, our_size));
        memcpy(theirs, &size, sizeof size);
    }
}

// For a getter that was given no handle.
static inline void gfold_export_zeros(void *theirs, size_t size) {
    gfold_export_struct(theirs, size, &size, sizeof size);
}

#endif
