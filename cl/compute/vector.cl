// Element-wise kernels are written once over floatv, which is a float on a GPU and a full register on a CPU.
#ifndef COMPUTE_VECTOR_CL
#define COMPUTE_VECTOR_CL

#define PASTE_TOKENS(a, b) a##b
#define PASTE(a, b) PASTE_TOKENS(a, b)

// load_v and store_v take the address of the first lane, which need not be aligned. Compare lanes with
// select(if_false, if_true, a < b) or ?:, never by arithmetic: true is 1 in a scalar and -1 in a vector.
#if VECTOR_WIDTH == 1
#define VECTOR_SUFFIX
typedef float floatv;
typedef int intv;
typedef uint uintv;
#define load_v(address) (*(address))
#define store_v(value, address) (*(address) = (value))
#define as_floatv as_float
#define as_intv as_int
#define convert_floatv convert_float
#define convert_intv convert_int
#else
#define VECTOR_SUFFIX VECTOR_WIDTH
typedef PASTE(float, VECTOR_WIDTH) floatv;
typedef PASTE(int, VECTOR_WIDTH) intv;
typedef PASTE(uint, VECTOR_WIDTH) uintv;
#define load_v(address) PASTE(vload, VECTOR_WIDTH)(0, address)
#define store_v(value, address) PASTE(vstore, VECTOR_WIDTH)(value, 0, address)
#define as_floatv PASTE(as_float, VECTOR_WIDTH)
#define as_intv PASTE(as_int, VECTOR_WIDTH)
#define convert_floatv PASTE(convert_float, VECTOR_WIDTH)
#define convert_intv PASTE(convert_int, VECTOR_WIDTH)
#endif

__constant int LANE_NUMBERS[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};

// 0, 1, 2, ... across the lanes.
static inline intv lane_numbers(void) {
    return load_v(LANE_NUMBERS);
}

// The sum of the lanes, in a fixed order.
static inline float sum_lanes(floatv value) {
#if VECTOR_WIDTH == 1
    return value;
#else
#if VECTOR_WIDTH == 16
    const float4 four = (value.lo.lo + value.lo.hi) + (value.hi.lo + value.hi.hi);
#elif VECTOR_WIDTH == 8
    const float4 four = value.lo + value.hi;
#else
    const float4 four = value;
#endif
    const float2 two = four.lo + four.hi;
    return two.x + two.y;
#endif
}

// exp(x) to 2 ulp, with x held to [-87, 88] so that the result is a normal number. NaN stays NaN.
static inline floatv exp_v(floatv x) {
    x = x < -87.0f ? (floatv)(-87.0f) : x;
    x = x > 88.0f ? (floatv)(88.0f) : x;
#if VECTOR_WIDTH == 1
    return exp(x);
#else
    // x = k ln 2 + r. Adding 1.5 * 2^23 rounds k and leaves it in the low bits; ln 2 is split so that the
    // first product is exact.
    const floatv shifted = x * M_LOG2E_F + 12582912.0f;
    const floatv k = shifted - 12582912.0f;
    const floatv r = (x - k * 0.693145751953125f) - k * 1.42860682e-6f;
    floatv series = r * (1.0f / 5040) + 1.0f / 720;
    series = series * r + 1.0f / 120;
    series = series * r + 1.0f / 24;
    series = series * r + 1.0f / 6;
    series = series * r + 0.5f;
    series = series * r + 1.0f;
    series = series * r + 1.0f;
    return series * as_floatv((as_intv(shifted) + 127) << 23);
#endif
}

// log(x) to 3 ulp, for a positive normal x only.
static inline floatv log_v(floatv x) {
#if VECTOR_WIDTH == 1
    return log(x);
#else
    // x = 2^k m with m in [sqrt(1/2), sqrt(2)), and log m = 2 atanh((m - 1) / (m + 1)).
    const intv k = (as_intv(x) - 0x3f3504f3) >> 23;
    const floatv m = as_floatv(as_intv(x) - (k << 23));
    const floatv s = (m - 1.0f) / (m + 1.0f);
    const floatv s2 = s * s;
    // In pairs of terms, since the loops that call this wait on its longest chain of operations.
    const floatv tail = (s2 * (2.0f / 9) + 2.0f / 7) * (s2 * s2) + (s2 * (2.0f / 5) + 2.0f / 3);
    return tail * (s2 * s) + (convert_floatv(k) * M_LN2_F + 2.0f * s);
#endif
}

#endif
