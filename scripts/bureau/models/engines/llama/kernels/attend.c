// Attention on 8-bit keys and 16-bit values.
//
// A token's visible cells are listed first, so its result depends on their order alone, and not
// on what lies between them in the pool. Heads that share keys and values read them once.

#include <math.h>

#include "kernels.h"

enum {
    MOST_HEADS = 4,  // That are computed together.
    CHUNK = 32,      // Cells whose values stay in the nearest cache.
    KEY_BLOCK = 32,  // A block of Q8_0 is one half, then this many bytes.
    HIDDEN = 0xfc00  // Minus infinity, as a half.
};
// A node's sources.
enum { QUERIES, KEYS, VALUES, MASK, SINKS, CELL_LISTS };

// One token's view of the pool, for one head of keys and values.
typedef struct {
    const char *keys, *values;
    size_t key_stride, value_stride;
    int64_t key_width, value_width, count;
    int32_t *cells;
    float *biases;
} View;

bool can_attend(const Tensor *node) {
    Tensor *const *source = node->source;
    bool has_alibi_or_cap = node->parameters[1] || node->parameters[2];
    return source[QUERIES]->type == F32 && source[KEYS]->type == Q8_0 &&
           source[VALUES]->type == F16 && source[VALUES]->shape[0] % 16 == 0 &&
           source[KEYS]->shape[2] == source[VALUES]->shape[2] && source[KEYS]->shape[3] == 1 &&
           source[MASK] && source[MASK]->type == F16 && source[MASK]->shape[2] == 1 &&
           !source[SINKS] && !has_alibi_or_cap;
}

// `listed` gives the cell of each of the mask's columns. With none, the columns are the cells.
static void list_visible(const uint16_t *mask, const int32_t *listed, int64_t columns, View *view) {
    view->count = 0;
    for (int64_t start = 0; start < columns; start += 16) {
        if (start + 16 <= columns) {
            __m256i hidden = _mm256_cmpeq_epi16(load(mask + start), _mm256_set1_epi16((short)HIDDEN));
            if (_mm256_movemask_epi8(hidden) == -1) continue;
        }
        for (int64_t column = start; column < MIN(start + 16, columns); column++) {
            int32_t cell = listed ? listed[column] : column;
            if (mask[column] == HIDDEN || cell < 0) continue;
            view->cells[view->count] = cell;
            view->biases[view->count++] = mask[column] ? read_half(mask + column) : 0;
        }
    }
}

// Gives each cell its score under each head, with the heads side by side.
SPECIALISED void score(int heads, const View *view, const float **queries, float scale, __m128 *scores) {
    for (int64_t at = 0; at < view->count; at++) {
        const char *key = view->keys + view->cells[at] * view->key_stride;
        __m256 sums[MOST_HEADS] = {0};
        for (int64_t start = 0; start < view->key_width; start += KEY_BLOCK, key += 2 + KEY_BLOCK) {
            __m256 key_scale = _mm256_set1_ps(read_half(key));
            UNROLLED for (int eight = 0; eight < KEY_BLOCK; eight += 8) {
                __m256i codes = _mm256_cvtepi8_epi32(_mm_loadl_epi64((void *)(key + 2 + eight)));
                __m256 part = _mm256_mul_ps(_mm256_cvtepi32_ps(codes), key_scale);
                UNROLLED for (int head = 0; head < heads; head++) {
                    __m256 query = _mm256_loadu_ps(queries[head] + start + eight);
                    sums[head] = _mm256_fmadd_ps(part, query, sums[head]);
                }
            }
        }
        __m128 halves[MOST_HEADS];
        UNROLLED for (int head = 0; head < MOST_HEADS; head++) {
            halves[head] = _mm_add_ps(_mm256_castps256_ps128(sums[head]), _mm256_extractf128_ps(sums[head], 1));
        }
        __m128 dots = _mm_hadd_ps(_mm_hadd_ps(halves[0], halves[1]), _mm_hadd_ps(halves[2], halves[3]));
        scores[at] = _mm_fmadd_ps(dots, _mm_set1_ps(scale), _mm_set1_ps(view->biases[at]));
    }
}

// `scores` has room for one more, as they are taken in pairs.
static void softmax(__m128 *scores, int64_t count) {
    __m128 most = _mm_set1_ps(-INFINITY), sum = _mm_setzero_ps();
    for (int64_t at = 0; at < count; at++) most = _mm_max_ps(most, scores[at]);
    scores[count] = most;
    for (int64_t at = 0; at < count; at += 2) {
        __m256 pair = _mm256_sub_ps(_mm256_loadu_ps((float *)(scores + at)), _mm256_set_m128(most, most));
        _mm256_storeu_ps((float *)(scores + at), exponential(pair));
    }
    for (int64_t at = 0; at < count; at++) sum = _mm_add_ps(sum, scores[at]);
    __m128 share = _mm_div_ps(_mm_set1_ps(1), sum);
    for (int64_t at = 0; at < count; at++) scores[at] = _mm_mul_ps(scores[at], share);
}

// `output` holds the heads one after another.
SPECIALISED void mix(int heads, const View *view, const __m128 *shares, float *output) {
    const int64_t width = view->value_width;
    memset(output, 0, heads * width * sizeof(float));
    for (int64_t first = 0; first < view->count; first += CHUNK) {
        for (int64_t column = 0; column < width; column += 16) {
            __m256 sums[2 * MOST_HEADS];
            UNROLLED for (int sum = 0; sum < 2 * heads; sum++) {
                sums[sum] = _mm256_loadu_ps(output + sum / 2 * width + column + sum % 2 * 8);
            }
            for (int64_t at = first; at < MIN(first + CHUNK, view->count); at++) {
                const __m128i *value = (void *)(view->values + view->cells[at] * view->value_stride + 2 * column);
                __m256 parts[2] = {_mm256_cvtph_ps(_mm_loadu_si128(value)),
                                   _mm256_cvtph_ps(_mm_loadu_si128(value + 1))};
                UNROLLED for (int sum = 0; sum < 2 * heads; sum++) {
                    __m256 share = _mm256_broadcast_ss((const float *)(shares + at) + sum / 2);
                    sums[sum] = _mm256_fmadd_ps(parts[sum % 2], share, sums[sum]);
                }
            }
            UNROLLED for (int sum = 0; sum < 2 * heads; sum++) {
                _mm256_storeu_ps(output + sum / 2 * width + column + sum % 2 * 8, sums[sum]);
            }
        }
    }
}

SPECIALISED void attend_with(int heads, const View *view, const float **queries, float scale,
                             __m128 *scores, float *output) {
    score(heads, view, queries, scale, scores);
    softmax(scores, view->count);
    mix(heads, view, scores, output);
}

void attend(Tensor *result, int thread, int threads, void *scale_bits) {
    const Tensor *queries = result->source[QUERIES], *keys = result->source[KEYS];
    const Tensor *values = result->source[VALUES], *mask = result->source[MASK];
    const Tensor *lists = result->source[CELL_LISTS];
    const int64_t columns = lists ? lists->shape[0] : keys->shape[1];
    const int64_t tokens = queries->shape[1] * queries->shape[3];
    const int64_t sharing = queries->shape[2] / keys->shape[2];
    float scale;
    memcpy(&scale, &scale_bits, sizeof scale);

    __m128 *scores = scratch((columns + 1) * (sizeof(__m128) + sizeof(int32_t) + sizeof(float)));
    View view = {.key_stride = keys->stride[1], .value_stride = values->stride[1],
                 .key_width = keys->shape[0], .value_width = values->shape[0]};
    view.cells = (void *)(scores + columns + 1);
    view.biases = (void *)(view.cells + columns);
    // One head of keys at a time, so that the tokens find it in the cache.
    for (int64_t item; (item = next_piece(result)) < keys->shape[2] * tokens;) {
        const int64_t shared = item / tokens, token = item % tokens;
        const int64_t slice = token / queries->shape[1], row = token % queries->shape[1];
        view.keys = keys->data + shared * keys->stride[2];
        view.values = values->data + shared * values->stride[2];
        list_visible((void *)(mask->data + row * mask->stride[1] + slice % mask->shape[3] * mask->stride[3]),
                     lists ? (void *)(lists->data + slice * lists->stride[1]) : NULL, columns, &view);
        const char *query = queries->data + row * queries->stride[1] + slice * queries->stride[3];
        for (int64_t head = shared * sharing; head < (shared + 1) * sharing; head += MOST_HEADS) {
            const int heads = MIN(MOST_HEADS, (shared + 1) * sharing - head);
            const float *own[MOST_HEADS];
            for (int at = 0; at < heads; at++) own[at] = (void *)(query + (head + at) * queries->stride[2]);
            float *output = (void *)(result->data + (token * queries->shape[2] + head) * result->stride[1]);
            switch (heads) {
                case 1: attend_with(1, &view, own, scale, scores, output); break;
                case 2: attend_with(2, &view, own, scale, scores, output); break;
                case 3: attend_with(3, &view, own, scale, scores, output); break;
                case 4: attend_with(4, &view, own, scale, scores, output); break;
            }
        }
    }
}
