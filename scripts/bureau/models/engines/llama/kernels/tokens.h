// Activations, rounded to 8 bits a block at a time as llama.cpp rounds them.

// One token's activations for one block, in 8 bits.
typedef struct {
    Integers codes[8];
    Integers sums;  // Of the codes of each of the weights' parts, in 16 bits.
    float scale;
} Token;

static void quantise(int type, const float *values, Token *token) {
    __m256 most = _mm256_setzero_ps(), sign = _mm256_set1_ps(-0.f);
    UNROLLED for (int at = 0; at < BLOCK; at += 8) {
        most = _mm256_max_ps(most, _mm256_andnot_ps(sign, _mm256_loadu_ps(values + at)));
    }
    float largest = largest_lane(most);
    token->scale = largest / 127;
    __m256 factor = _mm256_set1_ps(largest > 1e-30f ? 127 / largest : 0);
    int16_t sums[16] = {0};
    UNROLLED for (int run = 0; run < 8; run++) {
        __m256i whole[4];
        UNROLLED for (int at = 0; at < 4; at++) {
            __m256 scaled = _mm256_mul_ps(_mm256_loadu_ps(values + 32 * run + 8 * at), factor);
            whole[at] = _mm256_cvtps_epi32(scaled);
        }
        __m256i packed = _mm256_packs_epi16(_mm256_packs_epi32(whole[0], whole[1]),
                                            _mm256_packs_epi32(whole[2], whole[3]));
        packed = _mm256_permutevar8x32_epi32(packed, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
        token->codes[run].vector = packed;
        // This instruction adds unsigned bytes, eight at a time, so 128 goes on and comes off.
        int64_t eights[4];
        __m256i raised = _mm256_xor_si256(packed, _mm256_set1_epi8(-128));
        _mm256_storeu_si256((void *)eights, _mm256_sad_epu8(raised, _mm256_setzero_si256()));
        UNROLLED for (int at = 0; at < 4; at++) {
            sums[2 * run + at / 2] += eights[at] - 8 * 128;
        }
    }
    for (int part = 0; type != Q6_K && part < 8; part++) sums[part] = sums[2 * part] + sums[2 * part + 1];
    token->sums.vector = load(sums);
}
