// A context's accounts of memory and of compilation time.
#include "core/memory.h"
#include "core/sized.h"
#include "core/text.h"
#include "device/limits.h"
#include "device/state.h"

// Called with the accounts locked.
static gfold_status afford(const gfold_context *context, size_t bytes, const char *what) {
    GFOLD_CHECK(gfold_limits_afford(&context->device.info, bytes, what));
    if (bytes <= context->limit_bytes - context->bytes) {
        return GFOLD_OK;
    }
    char more[GFOLD_NUMBER_TEXT];
    char total[GFOLD_NUMBER_TEXT];
    char limit[GFOLD_NUMBER_TEXT];
    char together[2 * GFOLD_NUMBER_TEXT] = "";
    if (context->bytes > 0) {
        gfold_append(together, sizeof together, " %s with what is there already,",
                     gfold_format_bytes(GFOLD_MIN(bytes, SIZE_MAX / 2) + context->bytes, total));
    }
    return GFOLD_FAIL(GFOLD_ERROR_DEVICE_MEMORY, "%s needs %s on %s,%s but %s %s; %s", what,
                      gfold_format_bytes(bytes, more), context->device.info.id, together,
                      context->limited ? "the memory limit is" : "the device has room for",
                      gfold_format_bytes(context->limit_bytes, limit),
                      context->limited ? "raise the limit or make the model smaller"
                                       : "select a larger device or make the model smaller");
}

gfold_status gfold_context_afford(gfold_context *context, size_t bytes, const char *what) {
    pthread_mutex_lock(&context->accounts);
    const gfold_status status = afford(context, bytes, what);
    pthread_mutex_unlock(&context->accounts);
    return status;
}

gfold_status gfold_context_charge(gfold_context *context, size_t bytes, const char *what) {
    pthread_mutex_lock(&context->accounts);
    const gfold_status status = afford(context, bytes, what);
    if (status == GFOLD_OK) {
        context->bytes += bytes;
        context->peak_bytes = GFOLD_MAX(context->peak_bytes, context->bytes);
    }
    pthread_mutex_unlock(&context->accounts);
    return status;
}

void gfold_context_refund(gfold_context *context, size_t bytes) {
    pthread_mutex_lock(&context->accounts);
    context->bytes -= bytes;
    pthread_mutex_unlock(&context->accounts);
}

size_t gfold_context_available(gfold_context *context) {
    gfold_context_usage usage;
    gfold_context_get_usage(context, &usage, sizeof usage);
    const size_t allowed = gfold_limits_available(&context->device.info);
    return GFOLD_MIN((size_t)(usage.limit_bytes - usage.bytes), allowed);
}

void gfold_context_add_compile_time(gfold_context *context, double seconds) {
    pthread_mutex_lock(&context->accounts);
    context->compile_seconds += seconds;
    pthread_mutex_unlock(&context->accounts);
}

void gfold_context_get_usage(gfold_context *context, gfold_context_usage *usage, size_t size) {
    if (context == NULL) {
        gfold_export_zeros(usage, size);
        return;
    }
    pthread_mutex_lock(&context->accounts);
    const gfold_context_usage now = {.bytes = context->bytes,
                                     .peak_bytes = context->peak_bytes,
                                     .limit_bytes = context->limit_bytes,
                                     .compile_seconds = context->compile_seconds};
    pthread_mutex_unlock(&context->accounts);
    gfold_export_struct(usage, size, &now, sizeof now);
}

void gfold_context_reset_peak(gfold_context *context) {
    if (context != NULL) {
        pthread_mutex_lock(&context->accounts);
        context->peak_bytes = context->bytes;
        pthread_mutex_unlock(&context->accounts);
    }
}
