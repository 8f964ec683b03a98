// SwiGLU, which is `x * sigmoid(x) * y`. llama.cpp's own rounds differently on AVX2 and AVX-512.

#include "kernels.h"

enum { SWIGLU = 2 };  // Among ggml's gated units.

static bool is_matrix(const Tensor *tensor) {
    return tensor && tensor->type == F32 && tensor->stride[0] == sizeof(float) &&
           tensor->shape[0] % 8 == 0 && tensor->shape[2] * tensor->shape[3] == 1;
}

bool can_gate(const Tensor *node) {
    return node->parameters[0] == SWIGLU && is_matrix(node->source[0]) && is_matrix(node->source[1]);
}

void gate(Tensor *result, int thread, int threads, void *unused) {
    const Tensor *gates = result->source[0], *values = result->source[1];
    const __m256 one = _mm256_set1_ps(1), sign = _mm256_set1_ps(-0.f);
    const int64_t vectors = result->shape[0] / 8;
    for (int64_t row = 0; row < result->shape[1]; row++) {
        const float *xs = (void *)(gates->data + row * gates->stride[1]);
        const float *ys = (void *)(values->data + row * values->stride[1]);
        float *output = (void *)(result->data + row * result->stride[1]);
        for (int64_t at = vectors * thread / threads; at < vectors * (thread + 1) / threads; at++) {
            __m256 x = _mm256_loadu_ps(xs + 8 * at);
            __m256 small = exponential(_mm256_or_ps(x, sign));  // Of minus the magnitude, so it cannot overflow.
            __m256 sigmoid = _mm256_blendv_ps(one, small, x) / (one + small);
            _mm256_storeu_ps(output + 8 * at, x * sigmoid * _mm256_loadu_ps(ys + 8 * at));
        }
    }
}
