// The K-quant formats of GGUF, each of which packs 256 weights into a block. q8_0.h has Q8_0.
//
// A block is cut into parts of equal length: 8, or in Q6_K 16. A weight is
// `scale * part_scale * code - offset * part_offset`. Q6_K has no offsets, and counts its codes
// from Q6_K_ZERO.

enum { BLOCK = 256, PART = 32, LANES = 8, Q6_K_ZERO = 32 };
enum { Q8_0_PART_BYTES = 2 + PART };  // Its scale is a half.

typedef union {
    __m256i vector;
    int32_t lanes[LANES];
} Integers;

// All but the codes, for one block of each of eight rows. A lane is a row.
typedef struct {
    Integers part_scales[16];  // Each as two 16-bit copies, so that one load broadcasts it.
    Integers wide_scales[16];  // Each in 32 bits, for VNNI.
    Integers pairs[8];         // Two parts' offsets, or in Q6_K their scales, in 16 bits each.
    __m256 scale, offset;
    __m256 reals[8];  // The scale of each part, which is all that Q8_0 has.
} Scales;

SPECIALISED int block_bytes(int type) {
    return type == Q4_K ? 144 : type == Q5_K ? 176 : type == Q6_K ? 210 : 8 * Q8_0_PART_BYTES;
}

// The half at `start` in each of eight blocks.
SPECIALISED __m256 read_halves(const char **blocks, int start) {
    __v8hi halves;
    UNROLLED for (int row = 0; row < LANES; row++) {
        int16_t half;
        memcpy(&half, blocks[row] + start, sizeof half);
        halves[row] = half;
    }
    return _mm256_cvtph_ps((__m128i)halves);
}

// The bits of `bytes` from `first` on, `count` of them, moved up by `place`.
SPECIALISED __m256i bits(__m256i bytes, int first, int count, int place) {
    __m256i moved = first >= place ? _mm256_srli_epi16(bytes, first - place)
                                   : _mm256_slli_epi16(bytes, place - first);
    return _mm256_and_si256(moved, _mm256_set1_epi8(((1 << count) - 1) << place));
}

// One of a block's eight runs of 32 codes.
SPECIALISED __m256i codes_of(int type, const char *block, int run) {
    if (type == Q6_K) {  // 128 bytes of low bits, then 64 of high bits.
        int half = run / 4, quarter = run % 4;
        __m256i low = bits(load(block + 64 * half + quarter % 2 * 32), quarter / 2 * 4, 4, 0);
        return _mm256_or_si256(low, bits(load(block + 128 + 32 * half), 2 * quarter, 2, 4));
    }
    // After 16 bytes of scales come any fifth bits, then the low bits.
    __m256i low = bits(load(block + (type == Q5_K ? 48 : 16) + run / 2 * 32), run % 2 * 4, 4, 0);
    return type == Q5_K ? _mm256_or_si256(low, bits(load(block + 16), run, 1, 4)) : low;
}

// Sixteen bytes of each of eight blocks, as four vectors in which a lane is a block.
SPECIALISED void transpose(const char **blocks, int start, __m256i words[4]) {
    __m256i rows[4];
    UNROLLED for (int row = 0; row < 4; row++) {
        rows[row] = _mm256_setr_m128i(_mm_loadu_si128((void *)(blocks[row] + start)),
                                      _mm_loadu_si128((void *)(blocks[row + 4] + start)));
    }
    UNROLLED for (int half = 0; half < 2; half++) {
        __m256i first = half ? _mm256_unpackhi_epi32(rows[0], rows[1])
                             : _mm256_unpacklo_epi32(rows[0], rows[1]);
        __m256i second = half ? _mm256_unpackhi_epi32(rows[2], rows[3])
                              : _mm256_unpacklo_epi32(rows[2], rows[3]);
        words[2 * half] = _mm256_unpacklo_epi64(first, second);
        words[2 * half + 1] = _mm256_unpackhi_epi64(first, second);
    }
}

// Two of each lane's four bytes, as the two 16-bit halves of that lane.
SPECIALISED __m256i widen(__m256i bytes, int low, int high, bool is_signed) {
    const uint32_t chosen = low | high << 16, cleared = 0x00800080;
    __m256i order = _mm256_add_epi32(
        _mm256_set1_epi32(is_signed ? chosen << 8 | cleared : chosen | cleared << 8),
        _mm256_broadcastsi128_si256(_mm_setr_epi32(0, 0x04040404, 0x08080808, 0x0c0c0c0c)));
    __m256i spread = _mm256_shuffle_epi8(bytes, order);
    return is_signed ? _mm256_srai_epi16(spread, 8) : spread;
}

// Q4_K and Q5_K begin with two halves, then pack 8 scales and 8 offsets into 6 bits each.
SPECIALISED void read_with_offsets(const char **blocks, Scales *scales) {
    __m256i words[4];
    transpose(blocks, 0, words);
    __m256i halves = _mm256_packus_epi32(_mm256_and_si256(words[0], _mm256_set1_epi32(0xffff)),
                                         _mm256_srli_epi32(words[0], 16));
    halves = _mm256_permute4x64_epi64(halves, 0xd8);
    scales->scale = _mm256_cvtph_ps(_mm256_castsi256_si128(halves));
    scales->offset = _mm256_cvtph_ps(_mm256_extracti128_si256(halves, 1));
    __m256i fours[2][2];  // The scales, then the offsets.
    UNROLLED for (int which = 0; which < 2; which++) {
        fours[which][0] = bits(words[1 + which], 0, 6, 0);
        fours[which][1] =
            _mm256_or_si256(bits(words[3], 4 * which, 4, 0), bits(words[1 + which], 6, 2, 4));
    }
    UNROLLED for (int part = 0; part < 8; part++) {
        const int byte = part % 4;
        scales->part_scales[part].vector = widen(fours[0][part / 4], byte, byte, false);
        if (part % 2) scales->pairs[part / 2].vector = widen(fours[1][part / 4], byte - 1, byte, false);
    }
}

// Q6_K ends with 16 signed scales and one half.
SPECIALISED void read_q6_k(const char **blocks, Scales *scales) {
    __m256i words[4];
    transpose(blocks, 192, words);
    UNROLLED for (int part = 0; part < 16; part++) {
        const int byte = part % 4;
        scales->part_scales[part].vector = widen(words[part / 4], byte, byte, true);
        if (part % 2) scales->pairs[part / 2].vector = widen(words[part / 4], byte - 1, byte, true);
    }
    scales->scale = read_halves(blocks, 208);
    scales->offset = _mm256_setzero_ps();
}

SPECIALISED void read_scales(int type, const char **blocks, Scales *scales) {
    if (type == Q6_K) {
        read_q6_k(blocks, scales);
    } else {
        read_with_offsets(blocks, scales);
    }
#ifdef __AVX512VNNI__
    const int parts = type == Q6_K ? 16 : 8;
    UNROLLED for (int part = 0; part < parts; part++) {
        scales->wide_scales[part].vector = _mm256_srai_epi32(scales->part_scales[part].vector, 16);
    }
#endif
}
