// The version, and the macros that every other header uses.
#ifndef GRIDFOLD_BASE_H
#define GRIDFOLD_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define GFOLD_VERSION "0.1.0"

#ifdef __cplusplus
#define GFOLD_BEGIN_DECLS extern "C" {
#define GFOLD_END_DECLS }
#else
#define GFOLD_BEGIN_DECLS
#define GFOLD_END_DECLS
#endif

#if defined(_WIN32) && defined(GFOLD_BUILDING_SHARED)
#define GFOLD_API __declspec(dllexport)
#elif defined(__GNUC__) && !defined(_WIN32)
#define GFOLD_API __attribute__((visibility("default")))
#else
#define GFOLD_API
#endif

#if defined(__GNUC__) && !defined(_WIN32)
#define GFOLD_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#else
#define GFOLD_PRINTF(format_index)
#endif

GFOLD_BEGIN_DECLS

// The version of the library that is running, which may be later than GFOLD_VERSION.
GFOLD_API const char *gfold_version(void);

GFOLD_END_DECLS
#endif
