// A group is the tokens that share a vector, one in each lane. Its width depends on the processor.
//
// Both widths give the same bits: they differ only in how they add up integers.

#ifdef __AVX512VNNI__
enum { GROUP = 16 };
#define INTRINSIC(name) _mm512_##name
typedef __m512i Vector;
typedef __m512 Reals;
#else
enum { GROUP = 8 };
#define INTRINSIC(name) _mm256_##name
typedef __m256i Vector;
typedef __m256 Reals;
#endif

typedef struct {
    Vector codes[64];
    Vector sums[16];  // As in Token. For Q6_K, what each part's sum starts from.
    Reals scales;
} Group;

// To each 32-bit sum, the products of its two 16-bit numbers with the two in `pair`.
static inline Vector add_pairs(Vector sums, Vector numbers, int32_t pair) {
    return INTRINSIC(add_epi32)(sums, INTRINSIC(madd_epi16)(numbers, INTRINSIC(set1_epi32)(pair)));
}

// A run is the steps of four codes whose products are added up before they are scaled.
#ifdef __AVX512VNNI__
SPECIALISED int steps_of_run(int type) { return type == Q6_K ? 4 : 8; }

static inline Vector add_step(Vector run, Vector weights, Vector codes) {
    return _mm512_dpbusd_epi32(run, weights, codes);
}

static inline Vector add_run(Vector sums, Vector run, const Scales *scales, int part, int row) {
    Vector scale = _mm512_set1_epi32(scales->wide_scales[part].lanes[row]);
    return _mm512_add_epi32(sums, _mm512_mullo_epi32(run, scale));
}
#else
// Products are added in 16 bits for as long as they surely fit, so most need one multiplication,
// where a dot product needs a second to widen each.
SPECIALISED int steps_of_run(int type) { return type == Q4_K ? 8 : 4; }

static inline Vector add_step(Vector run, Vector weights, Vector codes) {
    return _mm256_add_epi16(run, _mm256_maddubs_epi16(weights, codes));
}

static inline Vector add_run(Vector sums, Vector run, const Scales *scales, int part, int row) {
    return add_pairs(sums, run, scales->part_scales[part].lanes[row]);
}
#endif

static void gather(int type, const Token tokens[GROUP], Group *group) {
    for (int lane = 0; lane < GROUP; lane++) {
        int32_t *codes = (int32_t *)group->codes + lane, *sums = (int32_t *)group->sums + lane;
        UNROLLED for (int at = 0; at < 64; at++) codes[at * GROUP] = tokens[lane].codes[at / 8].lanes[at % 8];
        for (int at = 0; at < 4; at++) sums[at * GROUP] = tokens[lane].sums.lanes[at];
        group->scales[lane] = tokens[lane].scale;
    }
    for (int part = 0; type == Q6_K && part < 16; part++) {
        Vector start = {0}, zero = INTRINSIC(set1_epi8)(Q6_K_ZERO);
        for (int at = 4 * part; at < 4 * part + 4; at++) {
            start = add_step(start, zero, INTRINSIC(sub_epi8)((Vector){0}, group->codes[at]));
        }
        group->sums[part] = start;
    }
}
