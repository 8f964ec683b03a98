// Activations, rounded to 8 bits a block at a time as llama.cpp rounds them.

// One token's activations for one block, in 8 bits.
typedef struct {
    Integers codes[8];
    Integers sums;  // Of the codes of each of the weights' parts, in 16 bits.
    float scale;
} Token;

// The same for eight tokens, one in each lane.
typedef struct {
    __m256i codes[64];
    __m256i sums[16];  // As in Token. For Q6_K, what each part's 16-bit sum starts from.
    __m256 scales;
} Group;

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

static void gather(int type, const Token tokens[LANES], Group *group) {
    int32_t codes[64][LANES], sums[4][LANES];
    float scales[LANES];
    for (int lane = 0; lane < LANES; lane++) {
        UNROLLED for (int at = 0; at < 64; at++) codes[at][lane] = tokens[lane].codes[at / 8].lanes[at % 8];
        for (int at = 0; at < 4; at++) sums[at][lane] = tokens[lane].sums.lanes[at];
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
