// Matrix products by CLBlast.
#include "compute/gemm_routes.h"
#include "core/memory.h"
#include <clblast_c.h>

// CLBlast pads and copies its operands for large products only. These bound its thresholds and tiles.
#define DIRECT_SIDE 128
#define PADDING 128

typedef struct call {
    const gfold_matrix_product *work;
    bool first;
} call;

static CLBlastTranspose transposition(gfold_matrix matrix) {
    return matrix.transposed ? CLBlastTransposeYes : CLBlastTransposeNo;
}

// CLBlast cannot forget just one context. The others get their programs again when they next need them.
static void clear_clblast_cache(void) {
    CLBlastClearCache();
}

static gfold_status call_clblast(cl_command_queue queue, void *arguments) {
    const call *made = arguments;
    const gfold_matrix_product *work = made->work;
    const gfold_matrix a = work->a, b = work->b, c = work->c;
    gfold_context *context = gfold_queue_context(work->queue);
    size_t bytes = 0;
    gfold_context_at_release(context, clear_clblast_cache);
    CLBlastStatusCode code = CLBlastSGemmTempBufferSize(
        CLBlastLayoutRowMajor, transposition(a), transposition(b), c.rows, c.columns, work->depth, a.offset,
        a.stride, b.offset, b.stride, c.offset, c.stride, &queue, &bytes);
    GFOLD_CHECK(gfold_context_check(context, code, "planning a matrix product with CLBlast"));

    cl_mem scratch = NULL;
    GFOLD_CHECK(gfold_queue_scratch(work->queue, bytes, "a matrix product", &scratch));
    code = CLBlastSgemmWithTempBuffer(CLBlastLayoutRowMajor, transposition(a), transposition(b), c.rows,
                                      c.columns, work->depth, work->alpha, a.buffer->memory, a.offset,
                                      a.stride, b.buffer->memory, b.offset, b.stride, work->beta,
                                      c.buffer->memory, c.offset, c.stride, &queue, NULL, scratch);
    const char *action = "multiplying matrices with CLBlast";
    return made->first ? gfold_context_check_first_launch(context, code, action)
                       : gfold_context_check(context, code, action);
}

gfold_status gfold_gemm_by_clblast(const gfold_matrix_product *work) {
    return gfold_queue_call(work->queue, "CLBlast gemm", false, call_clblast, &(call){work, false});
}

// CLBlast builds its tables of devices at its first call, and crashes if another thread calls it meanwhile.
gfold_status gfold_gemm_by_clblast_first(const gfold_matrix_product *work) {
    return gfold_queue_call(work->queue, "CLBlast gemm", true, call_clblast, &(call){work, true});
}

size_t gfold_clblast_scratch_bytes(size_t rows, size_t columns, size_t depth) {
    if (gfold_product(gfold_product(rows, columns), depth) <
        (size_t)DIRECT_SIDE * DIRECT_SIDE * DIRECT_SIDE) {
        return 0;
    }
    const size_t m = gfold_round_up(rows, PADDING);
    const size_t n = gfold_round_up(columns, PADDING);
    const size_t k = gfold_round_up(depth, PADDING);
    return (m * k + k * n + m * n) * sizeof(float);
}
