// Q8_0, in which every part of 32 weights has a scale of its own, and so has every part of a token.
//
// Eight parts are taken as one block, though a row's last block may have fewer. For each part, every
// path does the same two floating-point operations: scale, and add to the total.

SPECIALISED void quantise_q8_0(const float *values, int parts, Token *token) {
    for (int part = 0; part < parts; part++, values += PART) {
        const float largest = largest_magnitude(values, PART);
        token->scales[part] = largest / 127;
        token->codes[part].vector = round_part(values, largest);
    }
}

static void gather_q8_0(const Token tokens[GROUP], int parts, Group *group) {
    gather_codes(tokens, parts, group);
    for (int part = 0; part < parts; part++) {
        for (int lane = 0; lane < GROUP; lane++) group->scales[part][lane] = tokens[lane].scales[part];
        group->sums[part] = start_of_run(group->codes + 8 * part, 8, Q8_0_ZERO);
    }
}

SPECIALISED void read_scales_q8_0(const char **blocks, int parts, Scales *scales) {
    for (int part = 0; part < parts; part++) scales->reals[part] = read_halves(blocks, part * Q8_0_PART_BYTES);
}

static inline __m256i codes_q8_0(const char *block, int part) { return load(block + part * Q8_0_PART_BYTES + 2); }

static inline __m256i raised_q8_0(const char *block, int part) {
    return _mm256_add_epi8(codes_q8_0(block, part), _mm256_set1_epi8((char)Q8_0_ZERO));
}

// A tile of rows times some groups.
SPECIALISED void times_groups_q8_0(int count, int parts, const int32_t codes[TILE][64], const Scales *scales,
                                   int first, const Group *groups, Reals *totals) {
    Reals sums[TILE * WIDE];
    UNROLLED for (int at = 0; at < TILE * count; at++) sums[at] = totals[at % count * BAND + at / count];
    for (int part = 0; part < parts; part++) {
        Vector runs[TILE * WIDE];
        UNROLLED for (int at = 0; at < TILE * count; at++) runs[at] = groups[at % count].sums[part];
        UNROLLED for (int step = 0; step < 8; step++) add_steps(Q8_0, count, codes, groups, 8 * part + step, runs);
        UNROLLED for (int at = 0; at < TILE * count; at++) {
            Reals scaled = INTRINSIC(cvtepi32_ps)(runs[at]) * scales->reals[part][first + at / count];
            sums[at] = INTRINSIC(fmadd_ps)(scaled, groups[at % count].scales[part], sums[at]);
        }
    }
    UNROLLED for (int at = 0; at < TILE * count; at++) totals[at % count * BAND + at / count] = sums[at];
}

// Eight rows times one token, straight from their blocks.
SPECIALISED __m256 times_token_q8_0(int parts, const char **blocks, const Scales *scales, const Token *token,
                                    __m256 total, const char *ahead) {
    for (int part = 0; part < parts; part++) {
        fetch(ahead + part * LANES * Q8_0_PART_BYTES, LANES * Q8_0_PART_BYTES);
        __m256i sums[LANES];
        UNROLLED for (int row = 0; row < LANES; row++) {
            sums[row] = signed_products(codes_q8_0(blocks[row], part), token->codes[part].vector);
        }
        __m256 scaled = _mm256_cvtepi32_ps(sum_each(sums)) * scales->reals[part];
        total = _mm256_fmadd_ps(scaled, _mm256_set1_ps(token->scales[part]), total);
    }
    return total;
}
