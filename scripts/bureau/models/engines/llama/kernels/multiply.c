// Quantised weights times a pass's tokens, with the same result for a token in a pass of any size.

#include <sched.h>

#include "kernels.h"
#include "blocks.h"
#include "tokens.h"
#include "groups.h"
#include "k_quants.h"
#include "q8_0.h"

enum {
    MOST_SINGLE = 3,  // More tokens than this are faster as a group with empty lanes.
    MOST_BANDS = 4,   // In a stripe, which is the rows that a thread takes at once.
};

// How many more tokens a pass can take at no cost, in the empty lanes of its last group.
int free_rows(int rows) { return rows % GROUP > MOST_SINGLE ? GROUP - rows % GROUP : 0; }

bool can_multiply(const Tensor *node) {
    const Tensor *weights = node->source[0], *tokens = node->source[1];
    const bool is_known = weights->type == Q8_0 || (weights->type >= Q4_K && weights->type <= Q6_K);
    return is_known && tokens->type == F32 && weights->shape[2] * weights->shape[3] == 1 &&
           tokens->stride[0] == sizeof(float);
}

// Tokens are counted through all outer dimensions.
static inline float *token_row(const Tensor *tensor, int64_t token) {
    char *address = tensor->data;
    if (token < tensor->shape[1]) return (float *)(address + token * tensor->stride[1]);  // Spares the divisions.
    for (int axis = 1; axis < 4; token /= tensor->shape[axis++]) {
        address += token % tensor->shape[axis] * tensor->stride[axis];
    }
    return (float *)address;
}

static inline int64_t blocks_of(const Tensor *tensor) { return (tensor->shape[0] + BLOCK - 1) / BLOCK; }

SPECIALISED int parts_of(int type, const Tensor *tensor, int64_t block) {
    return type == Q8_0 ? MIN(BLOCK, tensor->shape[0] - block * BLOCK) / PART : BLOCK / PART;
}

// A pass's tokens: groups, and the few that are left. Both are stored block by block.
typedef struct {
    int64_t grouped, groups, singles;
    Group *in_groups;
    Token *alone;
} Pass;

static void quantise(int type, const Tensor *input, int64_t number, int64_t block, Token *token) {
    const float *values = token_row(input, number) + block * BLOCK;
    type == Q8_0 ? quantise_q8_0(values, parts_of(type, input, block), token) : quantise_k(type, values, token);
}

static void quantise_group(int type, const Tensor *input, const Pass *pass, int64_t group, int64_t block) {
    Token tokens[GROUP];
    for (int lane = 0; lane < GROUP; lane++) {
        quantise(type, input, MIN(group * GROUP + lane, pass->grouped - 1), block, tokens + lane);
    }
    Group *gathered = pass->in_groups + block * pass->groups + group;
    type == Q8_0 ? gather_q8_0(tokens, parts_of(type, input, block), gathered) : gather_k(type, tokens, gathered);
}

// The threads share the work on the groups, and the first one's memory for them.
static void quantise_all(int type, const Tensor *input, Pass *pass, Teamwork *team) {
    const int64_t blocks = blocks_of(input), pieces = pass->groups * blocks;
    for (int64_t at = 0; at < pass->singles * blocks; at++) {
        quantise(type, input, pass->grouped + at % pass->singles, at / pass->singles, pass->alone + at);
    }
    if (!pieces) return;
    if (!count_up(&team->arrived)) __atomic_store_n(&team->memory, pass->in_groups, __ATOMIC_RELEASE);
    while (!(pass->in_groups = __atomic_load_n(&team->memory, __ATOMIC_ACQUIRE))) sched_yield();
    for (int64_t piece; (piece = count_up(&team->inputs_taken)) < pieces; count_up(&team->inputs_ready)) {
        quantise_group(type, input, pass, piece / blocks, piece % blocks);
    }
    while (__atomic_load_n(&team->inputs_ready, __ATOMIC_ACQUIRE) < pieces) sched_yield();
}

// One block of a band of rows, times `count` groups. Any `ahead` is fetched meanwhile.
SPECIALISED void times_groups(int type, int count, int parts, const int32_t codes[BAND][64], const Scales *scales,
                              const Group *groups, Reals *totals, const char *ahead) {
    for (int row = 0; row < BAND; row += TILE) {
        if (ahead) fetch(ahead + row * block_bytes(type), TILE * block_bytes(type));
        if (type == Q8_0) {
            times_groups_q8_0(count, parts, codes + row, scales + row / LANES, row % LANES, groups, totals + row);
        } else {
            times_groups_k(type, count, codes + row, scales + row / LANES, row % LANES, groups, totals + row);
        }
    }
}

// One block of a band of rows, times all tokens. `totals` has a vector for each group and row, and
// then a value for each single token and row.
SPECIALISED void times_block(int type, const char **rows, int64_t block, int parts, const Pass *pass,
                             Reals *totals, const char *ahead) {
    Scales scales[BAND / LANES];
    _Alignas(32) int32_t codes[BAND][64];
    for (int row = 0; row < BAND; row += LANES) {
        Scales *its = scales + row / LANES;
        type == Q8_0 ? read_scales_q8_0(rows + row, parts, its) : read_scales(type, rows + row, its);
        for (int64_t single = 0; single < pass->singles; single++) {
            __m256 *total = (__m256 *)(totals + pass->groups * BAND) + (single * BAND + row) / LANES;
            const Token *token = pass->alone + block * pass->singles + single;
            const char *later = ahead + row * parts * block_bytes(type) / 8;
            *total = type == Q8_0 ? times_token_q8_0(parts, rows + row, its, token, *total, later)
                                  : times_token_k(type, rows + row, its, token, *total, later);
        }
    }
    for (int row = 0; pass->groups && row < BAND; row++) {
        UNROLLED for (int run = 0; run < 8 && run < parts; run++) {
            __m256i unpacked = type == Q8_0 ? raised_q8_0(rows[row], run) : codes_of(type, rows[row], run);
            _mm256_store_si256((void *)(codes[row] + 8 * run), unpacked);
        }
    }
    for (int64_t group = 0; group < pass->groups; group += WIDE) {
        const Group *tokens = pass->in_groups + block * pass->groups + group;
        if (group + WIDE <= pass->groups) {
            times_groups(type, WIDE, parts, codes, scales, tokens, totals + group * BAND, group ? NULL : ahead);
        } else {
            times_groups(type, 1, parts, codes, scales, tokens, totals + group * BAND, group ? NULL : ahead);
        }
    }
}

static void write_band(const Pass *pass, const Reals *totals, int64_t first, Tensor *result) {
    const int64_t height = MIN(BAND, result->shape[0] - first);
    for (int64_t token = 0; token < pass->grouped; token += LANES) {
        const float *lanes = (const float *)(totals + token / GROUP * BAND) + token % GROUP;
        __m256 squares[BAND / LANES][LANES];
        UNROLLED for (int row = 0; row < BAND; row++) {
            squares[row / LANES][row % LANES] = _mm256_load_ps(lanes + row * GROUP);
            if (row % LANES == LANES - 1) transpose_square(squares[row / LANES]);
        }
        for (int lane = 0; lane < MIN(LANES, pass->grouped - token); lane++) {
            float *output = token_row(result, token + lane) + first;
            int row = 0;
            for (; row + LANES <= height; row += LANES) _mm256_storeu_ps(output + row, squares[row / LANES][lane]);
            for (; row < height; row++) output[row] = squares[row / LANES][lane][row % LANES];
        }
    }
    for (int64_t single = 0; single < pass->singles; single++) {
        const float *values = (const float *)(totals + pass->groups * BAND) + single * BAND;
        memcpy(token_row(result, pass->grouped + single) + first, values, height * sizeof(float));
    }
}

SPECIALISED void multiply_as(int type, Tensor *result, int thread, int threads) {
    const Tensor *matrix = result->source[0], *input = result->source[1];
    const int64_t count = input->shape[1] * input->shape[2] * input->shape[3];
    const int64_t blocks = blocks_of(matrix), height = matrix->shape[1];
    Pass pass = {.singles = count % GROUP <= MOST_SINGLE ? count % GROUP : 0};
    pass.grouped = count - pass.singles;
    pass.groups = (pass.grouped + GROUP - 1) / GROUP;
    // A large pass does not fit a core's cache, so several bands meet each block of it in turn.
    const int64_t most_bands = pass.groups > WIDE ? height / (4 * threads * BAND) : 1;
    const int bands = most_bands ? MIN(most_bands, MOST_BANDS) : 1, stripe = bands * BAND;

    const size_t band_bytes = (pass.groups * GROUP + pass.singles) * BAND * sizeof(float);
    char *totals = scratch(bands * band_bytes + blocks * (pass.groups * sizeof(Group) + pass.singles * sizeof(Token)));
    pass.in_groups = (void *)(totals + bands * band_bytes);
    pass.alone = (void *)(pass.in_groups + blocks * pass.groups);
    quantise_all(type, input, &pass, teamwork_of(result));

    // A thread takes its next stripe early, so that it can fetch it while it works on this one.
    for (int64_t first = thread * stripe, next; first < height; first = next) {
        next = (threads + next_piece(result)) * stripe;
        const char *rows[MOST_BANDS * BAND], *ahead = matrix->data + next * matrix->stride[1];
        for (int row = 0; row < stripe; row++) {
            rows[row] = matrix->data + MIN(first + row, height - 1) * matrix->stride[1];
        }
        memset(totals, 0, bands * band_bytes);
        for (int64_t block = 0; block < blocks; block++) {
            const int parts = parts_of(type, matrix, block);
            for (int band = 0; band < bands; band++, ahead += BAND * parts * block_bytes(type) / 8) {
                times_block(type, rows + band * BAND, block, parts, &pass, (void *)(totals + band * band_bytes), ahead);
            }
            for (int row = 0; row < stripe; row++) rows[row] += block_bytes(type);
        }
        for (int band = 0; band < bands && first + band * BAND < height; band++) {
            write_band(&pass, (void *)(totals + band * band_bytes), first + band * BAND, result);
        }
    }
}

void multiply(Tensor *result, int thread, int threads, void *unused) {
    switch (result->source[0]->type) {
        case Q8_0: multiply_as(Q8_0, result, thread, threads); break;
        case Q4_K: multiply_as(Q4_K, result, thread, threads); break;
        case Q5_K: multiply_as(Q5_K, result, thread, threads); break;
        case Q6_K: multiply_as(Q6_K, result, thread, threads); break;
    }
}
