// The K-quant formats of GGUF, each of which packs 256 weights into a block.

enum { BLOCK = 256, Q6_K_ZERO = 32 };

// A block in one form for all formats. It is cut into parts of equal length, and a weight is
// `scale * part_scale * code - offset * part_offset`. In Q6_K a code counts from Q6_K_ZERO.
typedef struct {
    union {
        __m256i vectors[8];
        int32_t fours[64];
    } codes;
    union {
        __m256i vectors[2];
        int32_t twice[16];  // Each as two 16-bit copies, so that one load broadcasts it.
    } part_scales;
    union {
        __m256i vector;
        int32_t pairs[8];
    } corrections;  // In 16 bits: the parts' offsets, or in Q6_K their scales.
    float scale, offset;
} Weights;

SPECIALISED int block_bytes(int type) { return type == Q4_K ? 144 : type == Q5_K ? 176 : 210; }

// The bits of `bytes` from `first` on, `count` of them, moved up by `place`.
SPECIALISED __m256i bits(__m256i bytes, int first, int count, int place) {
    __m256i moved = first >= place ? _mm256_srli_epi16(bytes, first - place)
                                   : _mm256_slli_epi16(bytes, place - first);
    return _mm256_and_si256(moved, _mm256_set1_epi8(((1 << count) - 1) << place));
}

// Two halves, 12 bytes of 6-bit scales and offsets, any fifth bits, then the codes' low bits.
SPECIALISED void unpack_with_offsets(int type, const char *block, Weights *weights) {
    weights->scale = read_half(block);
    weights->offset = read_half(block + 2);
    uint32_t packed[3];
    memcpy(packed, block + 4, sizeof packed);
    uint64_t eights[2];
    for (int which = 0; which < 2; which++) {
        uint64_t later = (packed[2] >> 4 * which & 0x0f0f0f0f) | (packed[which] >> 2 & 0x30303030);
        eights[which] = (packed[which] & 0x3f3f3f3f) | later << 32;
    }
    __m256i scales = _mm256_cvtepu8_epi32(_mm_cvtsi64_si128(eights[0]));
    weights->part_scales.vectors[0] = _mm256_or_si256(scales, _mm256_slli_epi32(scales, 16));
    weights->corrections.vector = _mm256_cvtepu8_epi16(_mm_cvtsi64_si128(eights[1]));
    const char *low = block + (type == Q5_K ? 48 : 16);
    UNROLLED for (int part = 0; part < 8; part++) {
        __m256i codes = bits(load(low + part / 2 * 32), part % 2 * 4, 4, 0);
        if (type == Q5_K) codes = _mm256_or_si256(codes, bits(load(block + 16), part, 1, 4));
        weights->codes.vectors[part] = codes;
    }
}

// 128 bytes of low bits, 64 of high bits, 16 signed scales, then one half.
SPECIALISED void unpack_q6_k(const char *block, Weights *weights) {
    weights->scale = read_half(block + 208);
    weights->offset = 0;
    weights->corrections.vector = _mm256_cvtepi8_epi16(_mm_loadu_si128((void *)(block + 192)));
    for (int half = 0; half < 2; half++) {
        __m256i scales = _mm256_cvtepi8_epi32(_mm_loadl_epi64((void *)(block + 192 + 8 * half)));
        weights->part_scales.vectors[half] =
            _mm256_blend_epi16(scales, _mm256_slli_epi32(scales, 16), 0xaa);
    }
    UNROLLED for (int run = 0; run < 8; run++) {
        int half = run / 4, quarter = run % 4;
        __m256i low = bits(load(block + 64 * half + quarter % 2 * 32), quarter / 2 * 4, 4, 0);
        __m256i high = bits(load(block + 128 + 32 * half), 2 * quarter, 2, 4);
        weights->codes.vectors[run] = _mm256_or_si256(low, high);
    }
}

SPECIALISED void unpack(int type, const char *block, Weights *weights) {
    if (type == Q6_K) {
        unpack_q6_k(block, weights);
    } else {
        unpack_with_offsets(type, block, weights);
    }
}
