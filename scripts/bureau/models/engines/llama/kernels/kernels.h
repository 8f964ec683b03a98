// What Bureau's kernels share. They need AVX2, FMA and F16C, and use AVX-512 VNNI if built for it.

#include <immintrin.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

// Inlined where some arguments are constants, so that each case gets loops of its own.
#define SPECIALISED static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 64")
#define MIN(a, b) ((a) < (b) ? (a) : (b))

// The numbers of ggml's types, which the GGUF format fixes.
enum { F32 = 0, F16 = 1, Q8_0 = 8, Q4_K = 12, Q5_K = 13, Q6_K = 14 };

// The layout of `struct ggml_tensor`, as far as the kernels read it.
typedef struct Tensor {
    int type;
    void *buffer;
    int64_t shape[4];  // The innermost dimension first.
    size_t stride[4];  // In bytes.
    int operation;
    int32_t parameters[16];
    int32_t flags;
    struct Tensor *source[10];
    struct Tensor *view;
    size_t view_offset;
    char *data;
} Tensor;

// Every thread calls a kernel once, and computes a part of `result`.
typedef void Kernel(Tensor *result, int thread, int threads, void *unused);

Kernel multiply, attend, gate;
bool can_multiply(const Tensor *node);
bool can_attend(const Tensor *node);
bool can_gate(const Tensor *node);

// What the threads share while they compute a node. They take its work piece by piece, as cores
// differ in speed.
typedef struct {
    void *memory;  // That of the first thread to arrive.
    int32_t arrived, inputs_taken, inputs_ready, pieces_taken;
} Teamwork;

// It is kept in those of the node's parameters that a custom operation leaves unused.
static inline Teamwork *teamwork_of(Tensor *node) { return (void *)(node->parameters + 7); }

static inline int32_t count_up(int32_t *counter) { return __atomic_fetch_add(counter, 1, __ATOMIC_ACQ_REL); }

static inline int64_t next_piece(Tensor *node) { return count_up(&teamwork_of(node)->pieces_taken); }

// The calling thread's working memory, which lasts until its next call.
void *scratch(size_t bytes);

static inline __m256i load(const void *address) { return _mm256_loadu_si256(address); }

static inline float read_half(const void *address) {
    uint16_t bits;
    memcpy(&bits, address, sizeof bits);
    return _cvtsh_ss(bits);
}

static inline float largest_lane(__m256 values) {
    __m128 half = _mm_max_ps(_mm256_castps256_ps128(values), _mm256_extractf128_ps(values, 1));
    half = _mm_max_ps(half, _mm_movehl_ps(half, half));
    return _mm_cvtss_f32(_mm_max_ss(half, _mm_movehdup_ps(half)));
}

// e to the power of values that are at most 0: a power of two, times a series for what is left.
static inline __m256 exponential(__m256 power) {
    power = _mm256_max_ps(_mm256_set1_ps(-80), power);
    __m256i twos = _mm256_cvtps_epi32(_mm256_mul_ps(power, _mm256_set1_ps(1.44269504f)));
    __m256 rest = _mm256_fnmadd_ps(_mm256_cvtepi32_ps(twos), _mm256_set1_ps(0.69314718f), power);
    static const float terms[] = {1 / 120.f, 1 / 24.f, 1 / 6.f, 1 / 2.f, 1, 1};
    __m256 series = _mm256_set1_ps(1 / 720.f);
    UNROLLED for (int term = 0; term < 6; term++) {
        series = _mm256_fmadd_ps(series, rest, _mm256_set1_ps(terms[term]));
    }
    return _mm256_castsi256_ps(
        _mm256_add_epi32(_mm256_castps_si256(series), _mm256_slli_epi32(twos, 23)));
}
