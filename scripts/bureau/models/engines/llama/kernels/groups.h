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

enum {
    BAND = 32,  // Rows whose codes are unpacked together, and stay in the nearest cache.
    TILE = 4,   // Rows whose sums stay in registers,
    WIDE = 2,   // for this many groups.
};

typedef struct {
    Vector codes[64];
    Vector sums[16];  // As in Token. For Q6_K and Q8_0, what each part's sum starts from.
    Reals scales[8];
} Group;

// To each 32-bit sum, the products of its two 16-bit numbers with the two in `pair`.
static inline Vector add_pairs(Vector sums, Vector numbers, int32_t pair) {
    return INTRINSIC(add_epi32)(sums, INTRINSIC(madd_epi16)(numbers, INTRINSIC(set1_epi32)(pair)));
}

// A run is the steps of four codes whose products are added up before they are scaled.
#ifdef __AVX512VNNI__
enum { Q8_0_ZERO = 128 };  // The instruction takes unsigned weights.

SPECIALISED int steps_of_run(int type) { return type == Q6_K ? 4 : 8; }

SPECIALISED Vector add_step(int type, Vector run, Vector weights, Vector codes) {
    return _mm512_dpbusd_epi32(run, weights, codes);
}

static inline Vector add_run(Vector sums, Vector run, const Scales *scales, int part, int row) {
    Vector scale = _mm512_set1_epi32(scales->wide_scales[part].lanes[row]);
    return _mm512_add_epi32(sums, _mm512_mullo_epi32(run, scale));
}
#else
enum { Q8_0_ZERO = 0 };

// Products are added in 16 bits for as long as they surely fit, so most need one multiplication,
// where a dot product needs a second to widen each.
SPECIALISED int steps_of_run(int type) { return type == Q4_K ? 8 : 4; }

SPECIALISED Vector add_step(int type, Vector run, Vector weights, Vector codes) {
    if (type == Q8_0) return _mm256_add_epi32(run, signed_products(weights, codes));
    return _mm256_add_epi16(run, _mm256_maddubs_epi16(weights, codes));
}

static inline Vector add_run(Vector sums, Vector run, const Scales *scales, int part, int row) {
    return add_pairs(sums, run, scales->part_scales[part].lanes[row]);
}
#endif

// Puts each token's codes in its own lane.
static void gather_codes(const Token tokens[GROUP], int parts, Group *group) {
    for (int part = 0; part < parts; part++) {
        UNROLLED for (int first = 0; first < GROUP; first += LANES) {
            __m256 square[LANES];
            UNROLLED for (int at = 0; at < LANES; at++) square[at] = (__m256)tokens[first + at].codes[part].vector;
            transpose_square(square);
            UNROLLED for (int at = 0; at < LANES; at++) {
                _mm256_store_ps((float *)(group->codes + 8 * part + at) + first, square[at]);
            }
        }
    }
}

// What a run must start from, so that weights with the code `zero` add nothing to it.
static inline Vector start_of_run(const Vector *codes, int steps, int zero) {
    Vector start = {0};
    for (int step = 0; step < steps; step++) {
        start = add_step(Q6_K, start, INTRINSIC(set1_epi8)(zero), INTRINSIC(sub_epi8)((Vector){0}, codes[step]));
    }
    return start;
}

// Left to itself, the compiler loads the tokens again for each row, and reorders sums until they
// spill. The loads then take longer than the products.
static inline Vector in_register(Vector value) {
    __asm__ volatile("" : "+v"(value));
    return value;
}

// One step of each run of a tile of rows and `count` groups.
SPECIALISED void add_steps(int type, int count, const int32_t codes[TILE][64], const Group *groups, int step,
                           Vector *runs) {
    Vector tokens[WIDE];
    UNROLLED for (int group = 0; group < count; group++) tokens[group] = in_register(groups[group].codes[step]);
    UNROLLED for (int at = 0; at < TILE * count; at++) {
        Vector four = INTRINSIC(set1_epi32)(codes[at / count][step]);
        runs[at] = in_register(add_step(type, runs[at], four, tokens[at % count]));
    }
}
