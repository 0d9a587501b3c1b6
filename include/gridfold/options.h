// Options by name. Each options struct is plain data that starts with `size_t size` and is described by a
// table, which the defaults, the checks, the command line, saved files and tuning axes all read.
#ifndef GRIDFOLD_OPTIONS_H
#define GRIDFOLD_OPTIONS_H

#include <gridfold/status.h>

GFOLD_BEGIN_DECLS

// In a numeric option that allows it: let the library choose. Spelled "auto" as text.
#define GFOLD_AUTO (-1)

// Room for any number that gfold_format_real writes.
#define GFOLD_NUMBER_TEXT 32

typedef enum gfold_option_type {
    GFOLD_OPTION_INT = 0,    // int
    GFOLD_OPTION_REAL = 1,   // double
    GFOLD_OPTION_FLAG = 2,   // bool; "yes" or "no"
    GFOLD_OPTION_CHOICE = 3, // an enum whose values index `choices`
    GFOLD_OPTION_TEXT = 4,   // a char array within the struct
    GFOLD_OPTION_UINT64 = 5, // uint64_t
    GFOLD_OPTION_BYTES = 6   // uint64_t; "512M", "8G"
} gfold_option_type;

enum {
    GFOLD_OPTION_TUNABLE = 1,     // may be an axis of a search
    GFOLD_OPTION_ALLOWS_AUTO = 2, // may be GFOLD_AUTO
    GFOLD_OPTION_NEUTRAL = 4      // changes how the work is done or shown, never its result
};

typedef struct gfold_option {
    const char *name; // as on the command line, without the dashes
    gfold_option_type type;
    unsigned traits;
    size_t offset, width;
    const char *initial;     // the default, as text; NULL is zero or empty
    double minimum, maximum; // inclusive, for INT and REAL
    const char *choices;     // "natural|uniform|briggs"; for other types, NULL or the value's name in help
    const char *help;
} gfold_option;

typedef struct gfold_option_table {
    const char *name; // of the struct, for messages
    size_t struct_size;
    const gfold_option *options;
    size_t count;
} gfold_option_table;

// The start of a table's row, and a table of such rows.
#define GFOLD_OPTION(kind, option_name, owner, member)                                                       \
    .name = (option_name), .type = GFOLD_OPTION_##kind, .offset = offsetof(owner, member),                   \
    .width = sizeof(((owner *)0)->member)
#define GFOLD_OPTION_TABLE(owner, rows)                                                                      \
    { #owner, sizeof(owner), (rows), sizeof(rows) / sizeof((rows)[0]) }

// Sets the defaults in a struct of `size` bytes. Each struct's own init function calls this.
GFOLD_API void gfold_options_init(const gfold_option_table *table, void *options, size_t size);

// Copies a caller's options, which may be NULL or from an earlier release, into a struct of the table's
// size, with defaults for the rest, and checks every value. That size is the running library's, so for one
// of its tables allocate `struct_size` bytes.
GFOLD_API gfold_status gfold_options_adopt(const gfold_option_table *table, const void *given, void *options);

// NULL if there is no such option.
GFOLD_API const gfold_option *gfold_option_find(const gfold_option_table *table, const char *name);

// Parses, checks and stores one value.
GFOLD_API gfold_status gfold_options_set(const gfold_option_table *table, void *options, const char *name,
                                         const char *text);

// One value as text that gfold_options_set reads back exactly. Numbers are written to `scratch`. An option
// that is later than the struct's release has its default.
GFOLD_API const char *gfold_option_text(const gfold_option *option, const void *options,
                                        char scratch[GFOLD_NUMBER_TEXT]);

// Numbers with a decimal point, whatever the locale. Parsing takes the whole text or fails; formatting
// gives the shortest text that reads back exactly, and returns `text`.
GFOLD_API bool gfold_parse_real(const char *text, double *value);
GFOLD_API const char *gfold_format_real(double value, char text[GFOLD_NUMBER_TEXT]);

// A size for people to read, such as "1.5 GiB". Returns `text`.
GFOLD_API const char *gfold_format_bytes(uint64_t bytes, char text[GFOLD_NUMBER_TEXT]);

GFOLD_END_DECLS
#endif
