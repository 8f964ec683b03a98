// One layer of a BERT or MPNet encoder, with its matrix products in 8-bit integers.
//
// Each token is quantised by its own range, so no text depends on its batch. Sums of integers are
// exact, and all other sums take eight lanes, so AVX2 and AVX-512 give the same bits.

#include <immintrin.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

#define UNROLLED _Pragma("GCC unroll 64")
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define ROUNDED_UP(a, b) (((a) + (b) - 1) / (b) * (b))

#ifdef __AVX512VNNI__
enum { LANES = 16, TILE_ROWS = 6, TILE_VECTORS = 4 };
typedef __m512i Integers;
#define WIDE(name) _mm512_##name
static inline Integers add_products(Integers sums, Integers inputs, Integers weights) {
    // GCC copies the sums at every use of the intrinsic, and so runs out of registers.
    __asm__("vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(inputs), "v"(weights));
    return sums;
}
#else
enum { LANES = 8, TILE_ROWS = 4, TILE_VECTORS = 2 };
typedef __m256i Integers;
#define WIDE(name) _mm256_##name
// Weights have seven bits, so that the sum of two products fits in 16.
static inline Integers add_products(Integers sums, Integers inputs, Integers weights) {
    Integers fours = _mm256_madd_epi16(_mm256_maddubs_epi16(inputs, weights), _mm256_set1_epi16(1));
    __asm__("vpaddd %1, %0, %0" : "+x"(sums) : "x"(fours));
    return sums;
}
#endif

// So many rows go through the products together, and stay in the processor's cache meanwhile.
enum { BLOCK_ROWS = 48, PANEL = LANES * TILE_VECTORS, QUERIES = 4 };
const int panel_columns = PANEL;

typedef struct {
    int inputs, outputs;
    const int8_t *weights;  // [outputs / PANEL][inputs / 4][PANEL][4]
    const float *scales, *sums, *biases;  // Of each output.
} Dense;

typedef struct {
    const float *gains, *biases;
} Norm;

typedef struct {
    int heads;
    float epsilon;
    Dense attention_in, attention_out, up, down;
    Norm after_attention, last;
} Layer;

static inline __m256 load(const float *address) { return _mm256_loadu_ps(address); }
static inline __m256 all(float value) { return _mm256_set1_ps(value); }

// Each lane gets the result of all eight.
#define ACROSS(name, combine)                                             \
    static inline __m256 name(__m256 x) {                                 \
        x = combine(x, _mm256_permute2f128_ps(x, x, 1));                  \
        x = combine(x, _mm256_permute_ps(x, _MM_SHUFFLE(1, 0, 3, 2)));    \
        return combine(x, _mm256_permute_ps(x, _MM_SHUFFLE(2, 3, 0, 1))); \
    }
ACROSS(sum_of, _mm256_add_ps)
ACROSS(least_of, _mm256_min_ps)
ACROSS(most_of, _mm256_max_ps)

// To about five digits.
static inline __m256 power_of_two(__m256 x) {
    x = _mm256_min_ps(_mm256_max_ps(x, all(-60)), all(60));
    __m256i whole = _mm256_cvtps_epi32(x);
    __m256 rest = x - _mm256_cvtepi32_ps(whole), power = all(0.00967f);
    power = _mm256_fmadd_ps(power, rest, all(0.055875f));
    power = _mm256_fmadd_ps(power, rest, all(0.240222f));
    power = _mm256_fmadd_ps(power, rest, all(0.693127f));
    power = _mm256_fmadd_ps(power, rest, all(1));
    return (__m256)_mm256_add_epi32((__m256i)power, _mm256_slli_epi32(whole, 23));
}

// The same formula as the encoder's in NumPy, with tanh written as a power of two.
static void gelu(float *x, int count) {
    for (int at = 0; at < count; at += 8) {
        __m256 value = load(x + at);
        __m256 inner = value * _mm256_fmadd_ps(value * value, all(-0.10294324f), all(-2.3022082f));
        _mm256_storeu_ps(x + at, value / (all(1) + power_of_two(inner)));
    }
}

// The row is about `least + step * bytes`.
static void quantise(const float *row, int count, uint8_t *bytes, float *least, float *step) {
    __m256 low = all(INFINITY), high = all(-INFINITY);
    for (int at = 0; at < count; at += 16) {
        __m256 first = load(row + at), second = load(row + at + 8);
        low = _mm256_min_ps(low, _mm256_min_ps(first, second));
        high = _mm256_max_ps(high, _mm256_max_ps(first, second));
    }
    low = least_of(low);
    __m256 range = _mm256_max_ps(most_of(high) - low, all(1e-20f)), factor = all(255) / range;
    *least = low[0], *step = range[0] / 255;
    for (int at = 0; at < count; at += 32) {
        __m256i parts[4];
        UNROLLED for (int n = 0; n < 4; n++)
            parts[n] = _mm256_cvtps_epi32((load(row + at + 8 * n) - low) * factor);
        __m256i packed = _mm256_packus_epi16(_mm256_packs_epi32(parts[0], parts[1]),
                                             _mm256_packs_epi32(parts[2], parts[3]));
        packed = _mm256_permutevar8x32_epi32(packed, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
        _mm256_storeu_si256((__m256i *)(bytes + at), packed);
    }
}

static void multiply_tile(const Dense *dense, int column, const uint8_t *bytes, const float *least,
                          const float *step, float *out) {
    Integers sums[TILE_ROWS][TILE_VECTORS] = {0};
    const int8_t *weights = dense->weights + (size_t)column * dense->inputs;
    for (size_t at = 0, inputs = dense->inputs; at < inputs; at += 4, weights += 4 * PANEL) {
        Integers columns[TILE_VECTORS];
        UNROLLED for (int n = 0; n < TILE_VECTORS; n++)
            memcpy(columns + n, weights + 4 * LANES * n, sizeof *columns);
        UNROLLED for (int row = 0; row < TILE_ROWS; row++) {
            Integers four = WIDE(set1_epi32)(*(const int32_t *)(bytes + row * inputs + at));
            UNROLLED for (int n = 0; n < TILE_VECTORS; n++)
                sums[row][n] = add_products(sums[row][n], four, columns[n]);
        }
    }
    UNROLLED for (int row = 0; row < TILE_ROWS; row++)
        UNROLLED for (int n = 0; n < TILE_VECTORS; n++) {
            int at = column + LANES * n;
            __auto_type base = WIDE(fmadd_ps)(WIDE(set1_ps)(least[row]), WIDE(loadu_ps)(dense->sums + at),
                                              WIDE(loadu_ps)(dense->biases + at));
            __auto_type scale = WIDE(loadu_ps)(dense->scales + at) * step[row];
            WIDE(storeu_ps)(out + row * dense->outputs + at,
                            WIDE(fmadd_ps)(WIDE(cvtepi32_ps)(sums[row][n]), scale, base));
        }
}

// Of at most one block. `out` has room for the rows that fill up the last tile.
static void multiply(const Dense *dense, const float *x, int rows, float *out, uint8_t *bytes) {
    float least[BLOCK_ROWS] = {0}, step[BLOCK_ROWS] = {0};
    for (int row = 0; row < rows; row++)
        quantise(x + row * dense->inputs, dense->inputs, bytes + row * dense->inputs, least + row, step + row);
    for (int column = 0; column < dense->outputs; column += PANEL)
        for (int row = 0; row < rows; row += TILE_ROWS)
            multiply_tile(dense, column, bytes + row * dense->inputs, least + row, step + row,
                          out + row * dense->outputs);
}

static void add_and_normalise(const Norm *norm, float epsilon, float *x, const float *added, int rows,
                              int width) {
    for (; rows--; x += width, added += width) {
        __m256 total = all(0), squares = all(0);
        for (int at = 0; at < width; at += 8) {
            _mm256_storeu_ps(x + at, load(x + at) + load(added + at));
            total += load(x + at);
        }
        __m256 mean = sum_of(total) / all(width);
        for (int at = 0; at < width; at += 8)
            squares = _mm256_fmadd_ps(load(x + at) - mean, load(x + at) - mean, squares);
        __m256 factor = all(1) / _mm256_sqrt_ps(sum_of(squares) / all(width) + all(epsilon));
        for (int at = 0; at < width; at += 8)
            _mm256_storeu_ps(x + at, _mm256_fmadd_ps((load(x + at) - mean) * factor,
                                                     load(norm->gains + at), load(norm->biases + at)));
    }
}

// For each of `QUERIES` rows of `factors`, the sum of the `count` rows of `x` that it weighs.
// Only 16 columns are taken.
static inline void weigh(const float *factors, int stride, const float *x, int x_stride, int count,
                         __m256 sums[QUERIES][2]) {
    UNROLLED for (int n = 0; n < QUERIES; n++) sums[n][0] = sums[n][1] = all(0);
    for (int at = 0; at < count; at++, x += x_stride)
        UNROLLED for (int n = 0; n < QUERIES; n++) {
            sums[n][0] = _mm256_fmadd_ps(all(factors[n * stride + at]), load(x), sums[n][0]);
            sums[n][1] = _mm256_fmadd_ps(all(factors[n * stride + at]), load(x + 8), sums[n][1]);
        }
}

// One head of one window. Each row of `in` has a query, a key and a value, `width` apart. Scores
// are logarithms to base 2, and `biases`, which are added to them, shut out the padding.
static void attend(const float *in, int width, int size, int length, const float *biases, float *out) {
    int padded = ROUNDED_UP(length, 16), stride = 3 * width;
    float keys[size * padded], scores[QUERIES * padded];
    memset(keys, 0, sizeof keys);
    for (int row = 0; row < length; row++)
        for (int at = 0; at < size; at++) keys[at * padded + row] = in[row * stride + width + at];
    for (int first = 0; first < length; first += QUERIES) {
        int count = MIN(QUERIES, length - first);
        __m256 sums[QUERIES][2], totals[QUERIES];
        for (int at = 0; at < padded; at += 16) {
            weigh(in + first * stride, stride, keys + at, padded, size, sums);
            UNROLLED for (int n = 0; n < 2 * QUERIES; n++)
                _mm256_storeu_ps(scores + n / 2 * padded + at + n % 2 * 8, sums[n / 2][n % 2]);
        }
        for (int n = 0; n < count; n++) {
            float *own = scores + n * padded;
            const float *added = biases + (first + n) * padded;
            __m256 most = all(-INFINITY), total = all(0);
            for (int at = 0; at < padded; at += 8)
                most = _mm256_max_ps(most, load(own + at) + load(added + at));
            most = most_of(most);
            for (int at = 0; at < padded; at += 8) {
                _mm256_storeu_ps(own + at, power_of_two(load(own + at) + load(added + at) - most));
                total += load(own + at);
            }
            totals[n] = all(1) / sum_of(total);
        }
        for (int at = 0; at < size; at += 16) {
            weigh(scores, padded, in + 2 * width + at, stride, length, sums);
            UNROLLED for (int n = 0; n < 2 * QUERIES; n++)
                if (n / 2 < count)
                    _mm256_storeu_ps(out + (first + n / 2) * width + at + n % 2 * 8,
                                     sums[n / 2][n % 2] * totals[n / 2]);
        }
    }
}

// The numbers that `run_layer` needs as its `scratch`.
int scratch_size(const Layer *layer, int rows) {
    return (rows + 2 * BLOCK_ROWS) * 4 * layer->up.inputs + 2 * BLOCK_ROWS * layer->up.outputs;
}

// Changes `x`, whose rows are the tokens of windows of one `length`. `biases` has a matrix for each head.
void run_layer(const Layer *layer, float *x, int rows, int length, const float *biases, float *scratch) {
    int width = layer->up.inputs, size = width / layer->heads;
    float *in = scratch, *attended = in + (size_t)(rows + BLOCK_ROWS) * 3 * width;
    float *added = attended + (size_t)rows * width, *wide = added + BLOCK_ROWS * width;
    uint8_t *bytes = (uint8_t *)(wide + BLOCK_ROWS * layer->up.outputs);
    for (int row = 0; row < rows; row += BLOCK_ROWS)
        multiply(&layer->attention_in, x + row * width, MIN(BLOCK_ROWS, rows - row),
                 in + row * 3 * width, bytes);
    for (int row = 0; row < rows; row += length)
        for (int head = 0; head < layer->heads; head++)
            attend(in + row * 3 * width + head * size, width, size, length,
                   biases + head * length * ROUNDED_UP(length, 16), attended + row * width + head * size);
    for (int row = 0; row < rows; row += BLOCK_ROWS) {
        int count = MIN(BLOCK_ROWS, rows - row);
        float *own = x + row * width;
        multiply(&layer->attention_out, attended + row * width, count, added, bytes);
        add_and_normalise(&layer->after_attention, layer->epsilon, own, added, count, width);
        multiply(&layer->up, own, count, wide, bytes);
        gelu(wide, count * layer->up.outputs);
        multiply(&layer->down, wide, count, added, bytes);
        add_and_normalise(&layer->last, layer->epsilon, own, added, count, width);
    }
}
