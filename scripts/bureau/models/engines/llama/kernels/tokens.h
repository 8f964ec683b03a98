// Activations, rounded to 8 bits a block at a time as llama.cpp rounds them.

// One token's activations for one block, in 8 bits.
typedef struct {
    Integers codes[8];
    Integers sums;    // Of the codes of each of the weights' parts, in 16 bits.
    float scales[8];  // For Q8_0, one for each part. Otherwise the first serves the block.
} Token;

SPECIALISED float largest_magnitude(const float *values, int count) {
    __m256 most = _mm256_setzero_ps(), sign = _mm256_set1_ps(-0.f);
    UNROLLED for (int at = 0; at < count; at += 8) {
        most = _mm256_max_ps(most, _mm256_andnot_ps(sign, _mm256_loadu_ps(values + at)));
    }
    return largest_lane(most);
}

// The codes of 32 values, where `largest` becomes 127.
SPECIALISED __m256i round_part(const float *values, float largest) {
    __m256 factor = _mm256_set1_ps(largest > 1e-30f ? 127 / largest : 0);
    __m256i whole[4];
    UNROLLED for (int at = 0; at < 4; at++) {
        whole[at] = _mm256_cvtps_epi32(_mm256_mul_ps(_mm256_loadu_ps(values + 8 * at), factor));
    }
    __m256i packed = _mm256_packs_epi16(_mm256_packs_epi32(whole[0], whole[1]),
                                        _mm256_packs_epi32(whole[2], whole[3]));
    return _mm256_permutevar8x32_epi32(packed, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
}

// Exchanges the rows and the columns of eight by eight 32-bit values.
SPECIALISED void transpose_square(__m256 rows[LANES]) {
    __m256 pairs[LANES], fours[LANES];
    UNROLLED for (int at = 0; at < LANES; at += 2) {
        pairs[at] = _mm256_unpacklo_ps(rows[at], rows[at + 1]);
        pairs[at + 1] = _mm256_unpackhi_ps(rows[at], rows[at + 1]);
    }
    UNROLLED for (int at = 0; at < LANES; at += 2) {
        const int first = at / 4 * 4 + at % 4 / 2;
        fours[at] = _mm256_shuffle_ps(pairs[first], pairs[first + 2], 0x44);
        fours[at + 1] = _mm256_shuffle_ps(pairs[first], pairs[first + 2], 0xee);
    }
    UNROLLED for (int at = 0; at < 4; at++) {
        rows[at] = _mm256_permute2f128_ps(fours[at], fours[at + 4], 0x20);
        rows[at + 4] = _mm256_permute2f128_ps(fours[at], fours[at + 4], 0x31);
    }
}

// Each lane gets the sum of the products of its four bytes, all of which are signed.
static inline __m256i signed_products(__m256i weights, __m256i codes) {
    __m256i pairs = _mm256_maddubs_epi16(_mm256_abs_epi8(weights), _mm256_sign_epi8(codes, weights));
    return _mm256_madd_epi16(pairs, _mm256_set1_epi16(1));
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
