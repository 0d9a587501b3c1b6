// The batched form of kernels, which is written from their plain source.
#ifndef GFOLD_DEVICE_BATCH_SOURCE_H
#define GFOLD_DEVICE_BATCH_SOURCE_H

#include "device/sources.h"

// Appends `plain`, with each kernel's parameters turned into the locals of cl/device/batch.cl. Lines keep
// their numbers. A kernel starts a line with __kernel, and each of its parameters is a type and a name, or a
// macro that lists such.
gfold_status gfold_source_append_batched(gfold_source_text *text, const char *plain);

#endif
