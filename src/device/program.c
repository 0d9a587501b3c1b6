// Programs, built when first needed and shared by every queue of a context.
#include "core/memory.h"
#include "core/progress.h"
#include "device/limits.h"
#include "device/sources.h"
#include "device/state.h"
#include <stdio.h>

struct gfold_program {
    gfold_program *next;
    char *file, *defines, *own_text;
    bool batched;
    cl_program handle;
};

bool gfold_program_is(const gfold_program *program, gfold_program_key key) {
    return strcmp(program->file, key.file) == 0 && strcmp(program->defines, key.defines) == 0 &&
           strcmp(program->own_text, key.own.text) == 0 && program->batched == key.batched;
}

cl_program gfold_program_handle(const gfold_program *program) {
    return program->handle;
}

void gfold_programs_destroy(gfold_program *programs) {
    while (programs != NULL) {
        gfold_program *next = programs->next;
        if (programs->handle != NULL) {
            clReleaseProgram(programs->handle);
        }
        free(programs->file);
        free(programs->defines);
        free(programs->own_text);
        free(programs);
        programs = next;
    }
}

static void add_build_log(const gfold_context *context, const gfold_program *program, const char *name) {
    cl_device_id device = context->device.handle;
    size_t bytes = 0;
    clGetProgramBuildInfo(program->handle, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &bytes);
    char *log = calloc(bytes + 1, 1);
    if (log != NULL) {
        clGetProgramBuildInfo(program->handle, device, CL_PROGRAM_BUILD_LOG, bytes, log, NULL);
        gfold_set_error("%s\nThe driver's log for %s%s%s:\n%s", gfold_last_error(), name,
                        program->defines[0] != '\0' ? " " : "", program->defines, log);
    }
    free(log);
}

static gfold_status build(gfold_context *context, gfold_program *program, gfold_source own) {
    GFOLD_CHECK(gfold_limits_allow_compiling());
    char *source = NULL;
    GFOLD_CHECK(gfold_source_expand(program->file, own, program->batched, &source));
    cl_int code = CL_SUCCESS;
    program->handle = clCreateProgramWithSource(context->handle, 1, (const char *[]){source}, NULL, &code);
    free(source);
    GFOLD_CHECK(gfold_context_check(context, code, "loading a kernel's source"));

    // GPUs flush denormals anyway, and some CPUs crawl on them. Without -w, PoCL prints to standard error.
    char flags[1024];
    snprintf(flags, sizeof flags,
             "-cl-std=CL1.2 -cl-denorms-are-zero -w -DVECTOR_WIDTH=%d -DCPU_FORM=%d -DGROUP_LIMIT=%zu %s",
             context->vector_width, context->form == GFOLD_KERNELS_CPU, context->group_limit,
             program->defines);
    code = clBuildProgram(program->handle, 1, &context->device.handle, flags, NULL, NULL);
    const bool callers_fault = code == CL_BUILD_PROGRAM_FAILURE && own.text[0] != '\0';
    const gfold_status status =
        callers_fault
            ? GFOLD_FAIL(GFOLD_ERROR_ARGUMENT, "%s does not compile as OpenCL C 1.2; correct it.", own.name)
            : gfold_context_check(context, code, "building a kernel");
    if (code == CL_BUILD_PROGRAM_FAILURE) {
        add_build_log(context, program, callers_fault ? own.name : program->file);
    }
    return status;
}

static gfold_status add_program(gfold_context *context, gfold_program_key key) {
    gfold_status status = GFOLD_OK;
    const double start = gfold_seconds();
    gfold_program *program = NULL;
    GFOLD_TRY(GFOLD_NEW(program, 1));
    GFOLD_TRY(gfold_copy_text(key.file, &program->file));
    GFOLD_TRY(gfold_copy_text(key.defines, &program->defines));
    GFOLD_TRY(gfold_copy_text(key.own.text, &program->own_text));
    program->batched = key.batched;
    GFOLD_TRY(build(context, program, key.own));
    program->next = context->programs;
    context->programs = program;
    program = NULL;
done:
    gfold_programs_destroy(program);
    gfold_context_add_compile_time(context, gfold_seconds() - start);
    return status;
}

gfold_status gfold_program_get(gfold_context *context, gfold_program_key key, const gfold_program **program) {
    pthread_mutex_lock(&context->compiling);
    const gfold_program *found = context->programs;
    while (found != NULL && !gfold_program_is(found, key)) {
        found = found->next;
    }
    const gfold_status status = found != NULL ? GFOLD_OK : add_program(context, key);
    *program = found != NULL ? found : context->programs;
    pthread_mutex_unlock(&context->compiling);
    return status;
}
