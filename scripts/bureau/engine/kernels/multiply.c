// K-quant weights times a pass's tokens, with the same result for a token in a pass of any size.
//
// Within a block all sums are integers, so their order does not matter. Between blocks every
// path does the same three floating-point operations, in `accumulate`.

#include "kernels.h"
#include "blocks.h"

enum {
    LANES = 8,        // The tokens of a group, or the rows that a single token meets at once.
    MOST_SINGLE = 3,  // More tokens than this are faster as a group with empty lanes.
    BAND = 16,        // Rows that are unpacked together. A thread gets whole bands.
    TILE = 4,         // Rows whose sums stay in registers.
};

// One token's activations for one block, in 8 bits.
typedef struct {
    union {
        __m256i vectors[8];
        int32_t fours[64];
    } codes;
    union {
        __m256i vector;
        int32_t pairs[8];
    } sums;  // Of the codes of each of the weights' parts, in 16 bits.
    float scale;
} Token;

// The same for eight tokens, one in each lane.
typedef struct {
    __m256i codes[64];
    __m256i sums[16];  // As in Token. For Q6_K, what each part's 16-bit sum starts from.
    __m256 scales;
} Group;

bool can_multiply(const Tensor *node) {
    const Tensor *weights = node->source[0], *tokens = node->source[1];
    return weights->type >= Q4_K && weights->type <= Q6_K && tokens->type == F32 &&
           weights->shape[2] * weights->shape[3] == 1 && tokens->stride[0] == sizeof(float);
}

// Tokens are counted through all outer dimensions.
static float *token_row(const Tensor *tensor, int64_t token) {
    char *address = tensor->data;
    for (int axis = 1; axis < 4; token /= tensor->shape[axis++]) {
        address += token % tensor->shape[axis] * tensor->stride[axis];
    }
    return (float *)address;
}

// Lane N of the result is the sum of the lanes of vector N.
static inline __m256i sum_each(const __m256i vectors[LANES]) {
    __m256i halves[2];
    UNROLLED for (int half = 0; half < 2; half++) {
        const __m256i *four = vectors + 4 * half;
        halves[half] = _mm256_hadd_epi32(_mm256_hadd_epi32(four[0], four[1]),
                                         _mm256_hadd_epi32(four[2], four[3]));
    }
    return _mm256_add_epi32(_mm256_blend_epi32(halves[0], halves[1], 0xf0),
                            _mm256_permute2x128_si256(halves[0], halves[1], 0x21));
}

SPECIALISED void quantise(int type, const float *values, Token *token) {
    __m256 most = _mm256_setzero_ps();
    for (int at = 0; at < BLOCK; at += 8) {
        most = _mm256_max_ps(most, _mm256_andnot_ps(_mm256_set1_ps(-0.f), _mm256_loadu_ps(values + at)));
    }
    float largest = largest_lane(most);
    token->scale = largest / 127;
    __m256 factor = _mm256_set1_ps(largest > 1e-30f ? 127 / largest : 0);
    int16_t sums[16] = {0};
    for (int run = 0; run < 8; run++) {
        __m256i whole[4];
        UNROLLED for (int at = 0; at < 4; at++) {
            __m256 scaled = _mm256_mul_ps(_mm256_loadu_ps(values + 32 * run + 8 * at), factor);
            whole[at] = _mm256_cvtps_epi32(scaled);
        }
        __m256i packed = _mm256_packs_epi16(_mm256_packs_epi32(whole[0], whole[1]),
                                            _mm256_packs_epi32(whole[2], whole[3]));
        packed = _mm256_permutevar8x32_epi32(packed, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
        token->codes.vectors[run] = packed;
        // This instruction adds unsigned bytes, eight at a time, so 128 goes on and comes off.
        int64_t eights[4];
        __m256i raised = _mm256_xor_si256(packed, _mm256_set1_epi8(-128));
        _mm256_storeu_si256((void *)eights, _mm256_sad_epu8(raised, _mm256_setzero_si256()));
        UNROLLED for (int at = 0; at < 4; at++) {
            sums[type == Q6_K ? 2 * run + at / 2 : run] += eights[at] - 8 * 128;
        }
    }
    token->sums.vector = load(sums);
}

SPECIALISED void gather(int type, const Token tokens[LANES], Group *group) {
    int32_t codes[64][LANES], sums[4][LANES];
    float scales[LANES];
    for (int lane = 0; lane < LANES; lane++) {
        for (int at = 0; at < 64; at++) codes[at][lane] = tokens[lane].codes.fours[at];
        for (int at = 0; at < 4; at++) sums[at][lane] = tokens[lane].sums.pairs[at];
        scales[lane] = tokens[lane].scale;
    }
    memcpy(group->codes, codes, sizeof codes);
    memcpy(group->sums, sums, sizeof sums);
    group->scales = _mm256_loadu_ps(scales);
    for (int part = 0; type == Q6_K && part < 16; part++) {
        __m256i start = _mm256_setzero_si256(), zero = _mm256_set1_epi8(Q6_K_ZERO);
        for (int at = 4 * part; at < 4 * part + 4; at++) {
            start = _mm256_sub_epi16(start, _mm256_maddubs_epi16(zero, group->codes[at]));
        }
        group->sums[part] = start;
    }
}

SPECIALISED __m256 accumulate(int type, __m256 total, __m256i products, __m256 scale,
                              __m256i offsets, __m256 offset, __m256 token_scale) {
    __m256 block = _mm256_mul_ps(_mm256_cvtepi32_ps(products), scale);
    if (type != Q6_K) block = _mm256_fnmadd_ps(_mm256_cvtepi32_ps(offsets), offset, block);
    return _mm256_fmadd_ps(block, token_scale, total);
}

// A tile of rows times a group. Products are added in 16 bits for as long as they surely fit,
// so most need one multiplication, where a dot product needs a second to widen each.
SPECIALISED void times_group(int type, const Weights *rows, const Group *group, __m256 *totals) {
    const int steps = type == Q4_K ? 8 : 4;
    __m256i products[TILE] = {0};
    for (int run = 0; run < 64 / steps; run++) {
        __m256i narrow[TILE];
        UNROLLED for (int step = 0; step < steps; step++) {
            __m256i codes = group->codes[run * steps + step];
            UNROLLED for (int row = 0; row < TILE; row++) {
                __m256i four = _mm256_set1_epi32(rows[row].codes.fours[run * steps + step]);
                __m256i product = _mm256_maddubs_epi16(four, codes);
                narrow[row] = step ? _mm256_add_epi16(narrow[row], product) : product;
                __asm__("" : "+x"(narrow[row]));  // Reordered sums would run out of registers.
            }
        }
        UNROLLED for (int row = 0; row < TILE; row++) {
            if (type == Q6_K) narrow[row] = _mm256_add_epi16(narrow[row], group->sums[run]);
            __m256i scale = _mm256_set1_epi32(rows[row].part_scales.twice[run >> (type == Q5_K)]);
            products[row] = _mm256_add_epi32(products[row], _mm256_madd_epi16(narrow[row], scale));
        }
    }
    UNROLLED for (int row = 0; row < TILE; row++) {
        __m256i offsets = _mm256_setzero_si256();
        UNROLLED for (int pair = 0; pair < 4; pair++) {
            if (type == Q6_K) break;
            __m256i two = _mm256_set1_epi32(rows[row].corrections.pairs[pair]);
            offsets = _mm256_add_epi32(offsets, _mm256_madd_epi16(two, group->sums[pair]));
        }
        totals[row] = accumulate(type, totals[row], products[row], _mm256_set1_ps(rows[row].scale),
                                 offsets, _mm256_set1_ps(rows[row].offset), group->scales);
    }
}

// Eight rows times one token.
SPECIALISED __m256 times_token(int type, const Weights *rows, const Token *token, __m256 total) {
    __m256i products[LANES], offsets[LANES];
    float row_scales[LANES], row_offsets[LANES];
    for (int row = 0; row < LANES; row++) {
        const Weights *weights = rows + row;
        __m256i sum = _mm256_setzero_si256();
        offsets[row] = _mm256_madd_epi16(weights->corrections.vector, token->sums.vector);
        if (type == Q6_K) sum = _mm256_sub_epi32(sum, _mm256_slli_epi32(offsets[row], 5));
        UNROLLED for (int run = 0; run < 8; run++) {
            const int32_t *scales = weights->part_scales.twice;
            __m256i scale = type == Q6_K ? _mm256_setr_m128i(_mm_set1_epi32(scales[2 * run]),
                                                             _mm_set1_epi32(scales[2 * run + 1]))
                                         : _mm256_set1_epi32(scales[run]);
            __m256i product =
                _mm256_maddubs_epi16(weights->codes.vectors[run], token->codes.vectors[run]);
            sum = _mm256_add_epi32(sum, _mm256_madd_epi16(product, scale));
        }
        products[row] = sum;
        row_scales[row] = weights->scale;
        row_offsets[row] = weights->offset;
    }
    return accumulate(type, total, sum_each(products), _mm256_loadu_ps(row_scales),
                      sum_each(offsets), _mm256_loadu_ps(row_offsets), _mm256_set1_ps(token->scale));
}

SPECIALISED void multiply_as(int type, Tensor *result, int thread, int threads) {
    const Tensor *matrix = result->source[0], *input = result->source[1];
    const int64_t rows = matrix->shape[1], blocks = matrix->shape[0] / BLOCK;
    const int64_t count = input->shape[1] * input->shape[2] * input->shape[3];
    const int64_t singles = count % LANES <= MOST_SINGLE ? count % LANES : 0;
    const int64_t grouped = count - singles, groups = (grouped + LANES - 1) / LANES;
    const int64_t bands = (rows + BAND - 1) / BAND;

    // Each thread quantises all tokens for itself, as a kernel has no barrier to wait at.
    Group *in_groups = allocate(blocks * groups * sizeof(Group));
    Token *alone = allocate(blocks * singles * sizeof(Token));
    float **outputs = allocate(count * sizeof(float *));
    for (int64_t token = 0; token < count; token++) outputs[token] = token_row(result, token);
    for (int64_t group = 0; group < groups; group++) {
        const float *values[LANES];
        for (int lane = 0; lane < LANES; lane++) {
            values[lane] = token_row(input, MIN(group * LANES + lane, grouped - 1));
        }
        for (int64_t block = 0; block < blocks; block++) {
            Token tokens[LANES];
            for (int lane = 0; lane < LANES; lane++) {
                quantise(type, values[lane] + block * BLOCK, tokens + lane);
            }
            gather(type, tokens, in_groups + block * groups + group);
        }
    }
    for (int64_t single = 0; single < singles; single++) {
        const float *values = token_row(input, grouped + single);
        for (int64_t block = 0; block < blocks; block++) {
            quantise(type, values + block * BLOCK, alone + block * singles + single);
        }
    }

    // BAND vectors for each group, and BAND values for each single token.
    const size_t totals_bytes = (groups * LANES + singles) * BAND * sizeof(float);
    __m256 *totals = allocate(totals_bytes), *single_totals = totals + groups * BAND;
    for (int64_t band = bands * thread / threads; band < bands * (thread + 1) / threads; band++) {
        const int64_t first = band * BAND, height = MIN(BAND, rows - first);
        const char *start = matrix->data + first * matrix->stride[1];
        const char *ahead = start + BAND * matrix->stride[1];
        memset(totals, 0, totals_bytes);
        for (int64_t block = 0; block < blocks; block++) {
            Weights weights[BAND];
            for (int row = 0; row < BAND; row++, ahead += block_bytes(type)) {
                // The processor cannot foresee reads down a band, so the next band is fetched.
                UNROLLED for (int at = 0; at < block_bytes(type); at += 64) {
                    _mm_prefetch(ahead + at, _MM_HINT_T1);
                }
                const char *packed = start + MIN(row, height - 1) * matrix->stride[1];
                unpack(type, packed + block * block_bytes(type), weights + row);
            }
            for (int64_t group = 0; group < groups; group++) {
                for (int row = 0; row < BAND; row += TILE) {
                    times_group(type, weights + row, in_groups + block * groups + group,
                                totals + group * BAND + row);
                }
            }
            for (int64_t single = 0; single < singles; single++) {
                for (int row = 0; row < BAND; row += LANES) {
                    __m256 *total = single_totals + (single * BAND + row) / LANES;
                    *total = times_token(type, weights + row, alone + block * singles + single, *total);
                }
            }
        }
        for (int64_t token = 0; token < grouped; token++) {
            for (int row = 0; row < height; row++) {
                outputs[token][first + row] = totals[token / LANES * BAND + row][token % LANES];
            }
        }
        for (int64_t single = 0; single < singles; single++) {
            memcpy(outputs[grouped + single] + first, single_totals + single * BAND / LANES,
                   height * sizeof(float));
        }
    }
    free(totals);
    free(outputs);
    free(alone);
    free(in_groups);
}

void multiply(Tensor *result, int thread, int threads, void *unused) {
    switch (result->source[0]->type) {
        case Q4_K: multiply_as(Q4_K, result, thread, threads); break;
        case Q5_K: multiply_as(Q5_K, result, thread, threads); break;
        case Q6_K: multiply_as(Q6_K, result, thread, threads); break;
    }
}
