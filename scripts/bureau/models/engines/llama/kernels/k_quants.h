// Q4_K, Q5_K and Q6_K weights times tokens, one block at a time.
//
// Within a block all sums are integers, so their order does not matter. Between blocks every
// path does the same three floating-point operations: scale, take off the offset, add to the total.

static void quantise_k(int type, const float *values, Token *token) {
    const float largest = largest_magnitude(values, BLOCK);
    token->scales[0] = largest / 127;
    int16_t sums[16] = {0};
    UNROLLED for (int run = 0; run < 8; run++) {
        __m256i packed = token->codes[run].vector = round_part(values + PART * run, largest);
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

static void gather_k(int type, const Token tokens[GROUP], Group *group) {
    gather_codes(tokens, BLOCK / PART, group);
    for (int lane = 0; lane < GROUP; lane++) {
        for (int at = 0; at < 4; at++) ((int32_t *)(group->sums + at))[lane] = tokens[lane].sums.lanes[at];
        group->scales[0][lane] = tokens[lane].scales[0];
    }
    for (int part = 0; type == Q6_K && part < 16; part++) {
        group->sums[part] = start_of_run(group->codes + 4 * part, 4, Q6_K_ZERO);
    }
}

// A tile of rows times some groups.
SPECIALISED void times_groups_k(int type, int count, const int32_t codes[TILE][64], const Scales *scales,
                                int first, const Group *groups, Reals *totals) {
    const int steps = steps_of_run(type), steps_of_part = type == Q6_K ? 4 : 8;
    Vector products[TILE * WIDE];
    UNROLLED for (int at = 0; at < TILE * count; at++) products[at] = (Vector){0};
    for (int start = 0; start < 64; start += steps) {
        const int part = start / steps_of_part;
        Vector runs[TILE * WIDE];
        UNROLLED for (int at = 0; at < TILE * count; at++) {
            runs[at] = type == Q6_K ? groups[at % count].sums[part] : (Vector){0};
        }
        UNROLLED for (int step = 0; step < steps; step++) add_steps(type, count, codes, groups, start + step, runs);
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
        *total = INTRINSIC(fmadd_ps)(block, group->scales[0], *total);
    }
}

// Eight rows times one token, straight from their blocks.
SPECIALISED __m256 times_token_k(int type, const char **blocks, const Scales *scales,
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
    return _mm256_fmadd_ps(block, _mm256_set1_ps(token->scales[0]), total);
}
