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

Kernel multiply, attend;
bool can_multiply(const Tensor *node);
bool can_attend(const Tensor *node);

// Threads take a node's work piece by piece, as cores differ in speed. The count of pieces taken
// is kept in the last of its parameters, which a custom operation leaves unused.
static inline int32_t *pieces_taken(Tensor *node) { return node->parameters + 15; }

static inline int64_t next_piece(Tensor *node) {
    return __atomic_fetch_add(pieces_taken(node), 1, __ATOMIC_RELAXED);
}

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
