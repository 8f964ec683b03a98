// Quantises weights to Q4_K, Q5_K and Q6_K, with the same bytes as llama.cpp's quantiser gives.
//
// Nearly all of a conversion is the search for each part's scale, which llama.cpp does one weight
// at a time. Here each of eight parts has a lane. No sum changes its order, so none rounds otherwise.

#include <immintrin.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { Q4_K = 12, Q5_K = 13, Q6_K = 14, BLOCK = 256, LANES = 8 };
static const float NEGLIGIBLE = 1e-15f;

typedef __m256 Reals;
typedef int32_t Integers __attribute__((vector_size(32)));

static inline Reals all(float value) { return _mm256_set1_ps(value); }
static inline Reals magnitude(Reals values) { return _mm256_andnot_ps(all(-0.f), values); }
static inline Reals where(Integers mask, Reals chosen, Reals otherwise) {
    return _mm256_blendv_ps(otherwise, chosen, (Reals)mask);
}

// Rounds by adding 1.5 * 2^23. Unlike a conversion, that treats an overflow as llama.cpp does.
static inline Integers rounded(Reals values) {
    return ((Integers)(values + 0x1.8p23f) & 0x7fffff) - 0x400000;
}

static inline Reals code_of(Reals values, int least, int most) {
    __m256i code = _mm256_max_epi32((__m256i)rounded(values), _mm256_set1_epi32(least));
    return _mm256_cvtepi32_ps(_mm256_min_epi32(code, _mm256_set1_epi32(most)));
}

// Stores a 16-bit float, and gives the value that will be read from it.
static float store_half(uint8_t *place, float value) {
    uint16_t bits = _cvtss_sh(value, _MM_FROUND_TO_NEAREST_INT);
    memcpy(place, &bits, sizeof bits);
    return _cvtsh_ss(bits);
}

// Eight consecutive parts, as one vector for each place within a part.
static void interleave(const float *weights, int length, Reals *x) {
    for (int place = 0; place < length; place++) {
        for (int part = 0; part < LANES; part++) x[place][part] = weights[part * length + place];
    }
}

// A weight is `scale * code + base`. Its code was found as `(weight - origin) * density`.
typedef struct {
    Reals scale, base, origin, density;
} Line;

static inline Reals error_of(const Reals *x, const Reals *importance, const Reals *codes, Line line) {
    Reals total = all(0);
    for (int place = 0; place < 32; place++) {
        Reals miss = line.scale * codes[place] + line.base - x[place];
        total += importance[place] * (miss * miss);
    }
    return total;
}

// Tries grids of about `top` steps. Each gives codes, to which a line is fitted by least squares.
static Line best_line(const Reals *x, int top, float first_stretch, int grids) {
    Reals importance[32], codes[32], squares = all(0), low = all(0), high = x[0];
    for (int place = 0; place < 32; place++) {
        squares += x[place] * x[place];
        low = where(x[place] < low, x[place], low);
        high = where(x[place] > high, x[place], high);
    }
    Reals typical = _mm256_sqrt_ps(squares / 32), mass = all(0), of_x = all(0);
    for (int place = 0; place < 32; place++) {
        importance[place] = typical + magnitude(x[place]);
        mass += importance[place];
        of_x += importance[place] * x[place];
    }
    const Integers varies = high != low;
    Line best = {.base = low, .origin = low, .density = where(varies, all(top) / (high - low), all(0))};
    best.scale = where(varies, 1 / best.density, all(0));
    for (int place = 0; place < 32; place++) codes[place] = code_of(best.density * (x[place] - low), 0, top);
    Reals least_error = error_of(x, importance, codes, best);

    for (int grid = 0; grid < grids; grid++) {
        Line line = {.origin = best.base, .density = (first_stretch + 0.1f * grid + top) / (high - best.base)};
        Reals of_code = all(0), of_square = all(0), of_product = all(0);
        for (int place = 0; place < 32; place++) {
            codes[place] = code_of(line.density * (x[place] - line.origin), 0, top);
            Reals weighted = importance[place] * codes[place];
            of_code += weighted;
            of_square += weighted * codes[place];
            of_product += weighted * x[place];
        }
        Reals determinant = mass * of_square - of_code * of_code;
        Reals base = (of_square * of_x - of_code * of_product) / determinant;
        Reals scale = (mass * of_product - of_x * of_code) / determinant;
        // The format cannot store a positive base.
        line.base = where(base > 0, all(0), base);
        line.scale = where(base > 0, of_product / of_square, scale);
        Reals error = error_of(x, importance, codes, line);
        const Integers is_better = varies & (determinant > 0) & (error < least_error);
        least_error = where(is_better, error, least_error);
        best = (Line){where(is_better, line.scale, best.scale), where(is_better, line.base, best.base),
                      where(is_better, line.origin, best.origin), where(is_better, line.density, best.density)};
    }
    return best;
}

// Writes the parts' values as 6-bit multiples of one half. Gives the values that will be read.
static Reals in_six_bits(Reals values, uint8_t *half, uint8_t multiples[LANES]) {
    float largest = 0;
    for (int part = 0; part < LANES; part++) largest = values[part] > largest ? values[part] : largest;
    const Integers nearest = rounded((largest > 0 ? 63 / largest : 0) * values) & 0xff;
    const float unit = store_half(half, largest / 63);
    for (int part = 0; part < LANES; part++) {
        multiples[part] = nearest[part] < 63 ? nearest[part] : 63;
        values[part] = unit * multiples[part];
    }
    return values;
}

// Q4_K and Q5_K. `../kernels/blocks.h` reads these layouts.
static uint8_t *write_with_offsets(bool has_five_bits, const float *weights, uint8_t *block) {
    Reals x[32];
    interleave(weights, 32, x);
    const int top = has_five_bits ? 31 : 15;
    const Line line = has_five_bits ? best_line(x, top, -0.5f, 16) : best_line(x, top, -1, 21);
    uint8_t scales[LANES], offsets[LANES];
    const Reals scale = in_six_bits(line.scale, block, scales);
    const Reals offset = in_six_bits(-line.base, block + 2, offsets);
    for (int part = 0; part < 4; part++) {
        block[4 + part] = scales[part] | scales[part + 4] >> 4 << 6;
        block[8 + part] = offsets[part] | offsets[part + 4] >> 4 << 6;
        block[12 + part] = (scales[part + 4] & 15) | offsets[part + 4] << 4;
    }
    uint8_t *low_bits = block + (has_five_bits ? 48 : 16);
    for (int place = 0; place < 32; place++) {
        // Where the scale has rounded to zero, any code would do, and those of the search are kept.
        Reals steps = where(scale != 0, (x[place] + offset) / scale, line.density * (x[place] - line.origin));
        const Integers codes = (Integers)_mm256_cvtps_epi32(code_of(steps, 0, top));
        for (int pair = 0; pair < 4; pair++) {
            low_bits[32 * pair + place] = (codes[2 * pair] & 15) | codes[2 * pair + 1] << 4;
        }
        if (has_five_bits) block[16 + place] = _mm256_movemask_ps((Reals)(codes > 15));
    }
    return low_bits + BLOCK / 2;
}

// For Q6_K, whose parts have 16 weights and no base. A part with no weight to speak of gets zeros.
static Line best_scale(const Reals *x) {
    Reals extreme = all(0);
    for (int place = 0; place < 16; place++) {
        extreme = where(magnitude(x[place]) > magnitude(extreme), x[place], extreme);
    }
    Line best = {0};
    Reals best_fit = all(0);
    for (int grid = 0; grid < 19; grid++) {
        // The plain grid comes first, so that it wins a tie.
        const int stretch = !grid ? 0 : grid < 10 ? grid - 10 : grid - 9;
        Reals density = -(32 + 0.1f * stretch) / extreme, of_square = all(0), of_product = all(0);
        for (int place = 0; place < 16; place++) {
            Reals code = code_of(density * x[place], -32, 31), importance = x[place] * x[place];
            of_product += importance * x[place] * code;
            of_square += importance * code * code;
        }
        Integers is_better = (of_square > 0) & (of_product * of_product > best_fit * of_square);
        is_better = (magnitude(extreme) >= NEGLIGIBLE) & (grid ? is_better : ~(Integers){0});
        best.scale = where(is_better & (of_square != 0), of_product / of_square, best.scale);
        best.density = where(is_better, density, best.density);
        best_fit = where(is_better, best.scale * of_product, best_fit);
    }
    return best;
}

static uint8_t *write_q6_k(const float *weights, uint8_t *block) {
    enum { HIGH_BITS = 128, SCALES = 192, UNIT = 208, END = 210 };
    Reals x[2][16];
    Line lines[2];
    float extreme = 0;
    for (int half = 0; half < 2; half++) {
        interleave(weights + half * BLOCK / 2, 16, x[half]);
        lines[half] = best_scale(x[half]);
        for (int part = 0; part < LANES; part++) {
            if (fabsf(lines[half].scale[part]) > fabsf(extreme)) extreme = lines[half].scale[part];
        }
    }
    memset(block, 0, END);
    if (fabsf(extreme) < NEGLIGIBLE) return block + END;
    const float density = -128 / extreme, unit = store_half(block + UNIT, 1 / density);
    for (int half = 0; half < 2; half++) {
        const Line line = lines[half];
        const Reals multiples = code_of(density * line.scale, -128, 127), scale = unit * multiples;
        for (int part = 0; part < LANES; part++) block[SCALES + LANES * half + part] = (int)multiples[part];
        for (int place = 0; place < 16; place++) {
            Reals searched = where(line.density != 0, line.density * x[half][place], all(-32));
            Reals steps = where(scale != 0, x[half][place] / scale, searched);
            const Integers codes = (Integers)_mm256_cvtps_epi32(code_of(steps, -32, 31)) + 32;
            for (int part = 0; part < LANES; part++) {
                const int at = 16 * part + place;
                block[64 * half + at % 64] |= (codes[part] & 15) << (at / 64 * 4);
                block[HIGH_BITS + 32 * half + at % 32] |= codes[part] >> 4 << (at / 32 * 2);
            }
        }
    }
    return block + END;
}

// False if it is some other type.
bool quantise(int type, const float *weights, uint8_t *result, int64_t count) {
    if (type < Q4_K || type > Q6_K) return false;
    for (const float *end = weights + count; weights < end; weights += BLOCK) {
        result = type == Q6_K ? write_q6_k(weights, result) : write_with_offsets(type == Q5_K, weights, result);
    }
    return true;
}
