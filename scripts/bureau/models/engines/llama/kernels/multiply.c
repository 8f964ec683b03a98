// K-quant weights times a pass's tokens, with the same result for a token in a pass of any size.
//
// Within a block all sums are integers, so their order does not matter. Between blocks every
// path does the same three floating-point operations: scale, take off the offset, add to the total.

#include "kernels.h"
#include "blocks.h"
#include "tokens.h"
#include "groups.h"

enum {
    MOST_SINGLE = 3,  // More tokens than this are faster as a group with empty lanes.
    BAND = 32,        // Rows that meet all tokens together. A thread gets whole bands.
    TILE = 4,         // Rows whose sums stay in registers,
    WIDE = 2,         // for this many groups.
};

// How many more tokens a pass can take at no cost, in the empty lanes of its last group.
int free_rows(int rows) { return rows % GROUP > MOST_SINGLE ? GROUP - rows % GROUP : 0; }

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

// The processor cannot foresee reads down a band, so the next band is fetched meanwhile. That
// goes in small pieces, as it would stall on a long run of requests.
SPECIALISED void fetch(const char *start, int bytes) {
    UNROLLED for (int at = 0; at < bytes; at += 64) _mm_prefetch(start + at, _MM_HINT_T1);
}

// Left to itself, the compiler loads the tokens again for each row, and reorders sums until they
// spill. The loads then take longer than the products.
static inline Vector in_register(Vector value) {
    __asm__ volatile("" : "+v"(value));
    return value;
}

// A tile of rows times one or two groups.
SPECIALISED void times_groups(int type, int count, const int32_t codes[TILE][64],
                              const Scales *scales, int first, const Group *groups, Reals *totals) {
    const int steps = steps_of_run(type), steps_of_part = type == Q6_K ? 4 : 8;
    Vector products[TILE * WIDE];
    UNROLLED for (int at = 0; at < TILE * count; at++) products[at] = (Vector){0};
    for (int start = 0; start < 64; start += steps) {
        const int part = start / steps_of_part;
        Vector runs[TILE * WIDE];
        UNROLLED for (int at = 0; at < TILE * count; at++) {
            runs[at] = type == Q6_K ? groups[at % count].sums[part] : (Vector){0};
        }
        UNROLLED for (int step = 0; step < steps; step++) {
            const Vector one = in_register(groups[0].codes[start + step]);
            const Vector other = count > 1 ? in_register(groups[1].codes[start + step]) : one;
            UNROLLED for (int at = 0; at < TILE * count; at++) {
                Vector four = INTRINSIC(set1_epi32)(codes[at / count][start + step]);
                runs[at] = in_register(add_step(runs[at], four, at % count ? other : one));
            }
        }
        UNROLLED for (int at = 0; at < TILE * count; at++) {
            products[at] = add_run(products[at], runs[at], scales, part, first + at / count);
        }
    }
    UNROLLED for (int at = 0; at < TILE * count; at++) {
        const int row = first + at / count;
        const Group *group = groups + at % count;
        Reals block = INTRINSIC(cvtepi32_ps)(products[at]) * scales->scale[row];
        if (type != Q6_K) {
            Vector offsets = {0};
            UNROLLED for (int pair = 0; pair < 4; pair++) {
                offsets = add_pairs(offsets, group->sums[pair], scales->pairs[pair].lanes[row]);
            }
            Reals offset = INTRINSIC(set1_ps)(scales->offset[row]);
            block = INTRINSIC(fnmadd_ps)(INTRINSIC(cvtepi32_ps)(offsets), offset, block);
        }
        Reals *total = totals + at % count * BAND + at / count;
        *total = INTRINSIC(fmadd_ps)(block, group->scales, *total);
    }
}

// Eight rows times one token, straight from their blocks.
SPECIALISED __m256 times_token(int type, const char **blocks, const Scales *scales,
                               const Token *token, __m256 total, const char *ahead) {
    // In Q6_K a run has two parts, one in each half of a vector.
    const __m256i by_half = _mm256_setr_m128i(_mm_set1_epi16(0x0100), _mm_set1_epi16(0x0302));
    __m256i sums[LANES], offsets = _mm256_setzero_si256();
    for (int row = 0; row < LANES; row++) {
        fetch(ahead + row * block_bytes(type), block_bytes(type));
        __m256i sum = _mm256_setzero_si256();
        UNROLLED for (int run = 0; run < 8; run++) {
            __m256i codes = codes_of(type, blocks[row], run);
            __m256i narrow = _mm256_maddubs_epi16(codes, token->codes[run].vector);
            __m256i scale = _mm256_set1_epi32(
                (type == Q6_K ? scales->pairs : scales->part_scales)[run].lanes[row]);
            if (type == Q6_K) scale = _mm256_shuffle_epi8(scale, by_half);
            sum = _mm256_add_epi32(sum, _mm256_madd_epi16(narrow, scale));
        }
        sums[row] = sum;
    }
    const int pairs = type == Q6_K ? 8 : 4;
    UNROLLED for (int pair = 0; pair < pairs; pair++) {
        __m256i its_sums = _mm256_set1_epi32(token->sums.lanes[pair]);
        offsets = _mm256_add_epi32(offsets, _mm256_madd_epi16(scales->pairs[pair].vector, its_sums));
    }
    __m256i products = sum_each(sums);
    if (type == Q6_K) {
        __m256i zeros = _mm256_mullo_epi32(offsets, _mm256_set1_epi32(Q6_K_ZERO));
        products = _mm256_sub_epi32(products, zeros);
    }
    __m256 block = _mm256_cvtepi32_ps(products) * scales->scale;
    if (type != Q6_K) block = _mm256_fnmadd_ps(_mm256_cvtepi32_ps(offsets), scales->offset, block);
    return _mm256_fmadd_ps(block, _mm256_set1_ps(token->scale), total);
}

// A pass's tokens: groups, and the few that are left. Both are stored block by block.
typedef struct {
    int64_t grouped, groups, singles;
    Group *in_groups;
    Token *alone;
} Pass;

static void quantise_all(int type, const Tensor *input, const Pass *pass) {
    const int64_t blocks = input->shape[0] / BLOCK;
    for (int64_t group = 0; group < pass->groups; group++) {
        const float *values[GROUP];
        for (int lane = 0; lane < GROUP; lane++) {
            values[lane] = token_row(input, MIN(group * GROUP + lane, pass->grouped - 1));
        }
        for (int64_t block = 0; block < blocks; block++) {
            Token tokens[GROUP];
            for (int lane = 0; lane < GROUP; lane++) {
                quantise(type, values[lane] + block * BLOCK, tokens + lane);
            }
            gather(type, tokens, pass->in_groups + block * pass->groups + group);
        }
    }
    for (int64_t single = 0; single < pass->singles; single++) {
        const float *values = token_row(input, pass->grouped + single);
        for (int64_t block = 0; block < blocks; block++) {
            quantise(type, values + block * BLOCK, pass->alone + block * pass->singles + single);
        }
    }
}

// `totals` has a vector for each group and row, and then a value for each single token and row.
SPECIALISED void times_band(int type, const Tensor *matrix, int64_t first, int64_t next,
                            const Pass *pass, Reals *totals) {
    const char *rows[BAND], *ahead = matrix->data + next * matrix->stride[1];
    for (int row = 0; row < BAND; row++) {
        rows[row] = matrix->data + MIN(first + row, matrix->shape[1] - 1) * matrix->stride[1];
    }
    for (int64_t block = 0; block < matrix->shape[0] / BLOCK; block++) {
        Scales scales[BAND / LANES];
        _Alignas(32) int32_t codes[BAND][64];
        for (int row = 0; row < BAND; row += LANES) {
            read_scales(type, rows + row, scales + row / LANES);
            for (int64_t single = 0; single < pass->singles; single++) {
                __m256 *total = (__m256 *)(totals + pass->groups * BAND) + (single * BAND + row) / LANES;
                const Token *token = pass->alone + block * pass->singles + single;
                *total = times_token(type, rows + row, scales + row / LANES, token, *total,
                                     ahead + row * block_bytes(type));
            }
        }
        for (int row = 0; pass->groups && row < BAND; row++) {
            UNROLLED for (int run = 0; run < 8; run++) {
                _mm256_store_si256((void *)(codes[row] + 8 * run), codes_of(type, rows[row], run));
            }
        }
        for (int64_t group = 0; group < pass->groups;) {
            const Group *tokens = pass->in_groups + block * pass->groups + group;
            const bool is_wide = group + WIDE <= pass->groups;
            for (int row = 0; row < BAND; row += TILE) {
                const Scales *its = scales + row / LANES;
                Reals *total = totals + group * BAND + row;
                if (!group) fetch(ahead + row * block_bytes(type), TILE * block_bytes(type));
                if (is_wide) {
                    times_groups(type, WIDE, codes + row, its, row % LANES, tokens, total);
                } else {
                    times_groups(type, 1, codes + row, its, row % LANES, tokens, total);
                }
            }
            group += is_wide ? WIDE : 1;
        }
        for (int row = 0; row < BAND; row++) rows[row] += block_bytes(type);
        ahead += BAND * block_bytes(type);
    }
}

SPECIALISED void multiply_as(int type, Tensor *result, int thread, int threads) {
    const Tensor *matrix = result->source[0], *input = result->source[1];
    const int64_t count = input->shape[1] * input->shape[2] * input->shape[3];
    const int64_t blocks = matrix->shape[0] / BLOCK, bands = (matrix->shape[1] + BAND - 1) / BAND;
    Pass pass = {.singles = count % GROUP <= MOST_SINGLE ? count % GROUP : 0};
    pass.grouped = count - pass.singles;
    pass.groups = (pass.grouped + GROUP - 1) / GROUP;

    const size_t totals_bytes = (pass.groups * GROUP + pass.singles) * BAND * sizeof(float);
    const size_t token_bytes = pass.groups * sizeof(Group) + pass.singles * sizeof(Token);
    Reals *totals = scratch(totals_bytes + blocks * token_bytes + count * sizeof(float *));
    pass.in_groups = (void *)((char *)totals + totals_bytes);
    pass.alone = (void *)(pass.in_groups + blocks * pass.groups);
    float **outputs = (void *)(pass.alone + blocks * pass.singles);
    for (int64_t token = 0; token < count; token++) outputs[token] = token_row(result, token);
    // Each thread does this for itself, as a kernel has no barrier to wait at.
    quantise_all(type, input, &pass);

    // A thread takes its next band early, so that it can fetch it while it works on this one.
    for (int64_t band = thread, next; band < bands; band = next) {
        next = threads + next_piece(result);
        const int64_t first = band * BAND, height = MIN(BAND, matrix->shape[1] - first);
        memset(totals, 0, totals_bytes);
        times_band(type, matrix, first, next * BAND, &pass, totals);
        for (int64_t token = 0; token < pass.grouped; token++) {
            const float *lane = (float *)(totals + token / GROUP * BAND) + token % GROUP;
            for (int row = 0; row < height; row++) outputs[token][first + row] = lane[row * GROUP];
        }
        for (int64_t single = 0; single < pass.singles; single++) {
            const float *values = (float *)(totals + pass.groups * BAND) + single * BAND;
            memcpy(outputs[pass.grouped + single] + first, values, height * sizeof(float));
        }
    }
}

void multiply(Tensor *result, int thread, int threads, void *unused) {
    switch (result->source[0]->type) {
        case Q4_K: multiply_as(Q4_K, result, thread, threads); break;
        case Q5_K: multiply_as(Q5_K, result, thread, threads); break;
        case Q6_K: multiply_as(Q6_K, result, thread, threads); break;
    }
}
