// Options, beyond the public functions.
#ifndef GFOLD_CORE_OPTIONS_H
#define GFOLD_CORE_OPTIONS_H

#include <gridfold/options.h>

// Continues a checksum with the options that affect results. Those at their default are left out, so that a
// later release can add options and still recognise a journal.
uint64_t gfold_options_hash(uint64_t hash, const gfold_option_table *table, const void *options);

#endif
