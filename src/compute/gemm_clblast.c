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

// What CLBlast would borrow for an untransposed product whose matrices start at `offset`. An offset makes it
// copy them all, padded to its tiles, unless the product is small enough for its direct kernel.
static size_t borrowed_bytes(cl_command_queue queue, size_t rows, size_t columns, size_t depth,
                             size_t offset) {
    size_t bytes = 0;
    CLBlastSGemmTempBufferSize(CLBlastLayoutRowMajor, CLBlastTransposeNo, CLBlastTransposeNo, rows, columns,
                               depth, offset, depth, offset, columns, offset, columns, &queue, &bytes);
    return bytes;
}

// Before 1.6.3, CLBlast's second kernel for large products writes beyond its buffers unless its tiles are
// square, so it must not even be tried. Only that kernel takes rows as they lie, and so borrows nothing.
static bool would_overrun(cl_command_queue queue, const gfold_matrix_product *work) {
    const int version = 10000 * CLBLAST_VERSION_MAJOR + 100 * CLBLAST_VERSION_MINOR + CLBLAST_VERSION_PATCH;
    const size_t side = 64 * (size_t)PADDING;
    return version < 10603 && borrowed_bytes(queue, side, side, side, 0) == 0 &&
           borrowed_bytes(queue, side + 1, side, side, 1) != borrowed_bytes(queue, side, side + 1, side, 1) &&
           borrowed_bytes(queue, work->c.rows, work->c.columns, work->depth, 1) > 0;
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
    if (made->first && would_overrun(queue, work)) {
        return GFOLD_FAIL(GFOLD_ERROR_DEVICE,
                          "this CLBlast would write beyond its buffers; install 1.6.3 or later");
    }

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
