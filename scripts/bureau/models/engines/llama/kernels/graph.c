// Puts Bureau's kernels in the place of llama.cpp's, in a graph that is about to be computed.

#include "kernels.h"

// ggml's numbers for these operations, which change from one release to the next.
int matrix_product, flash_attention, gated_unit, custom;

// The layout of `struct ggml_custom_op_params`.
typedef struct {
    Kernel *kernel;
    int tasks;
    void *user_data;
} Custom;

static void replace(Tensor *node, Kernel *kernel, void *user_data) {
    const int every_thread = -1;
    Custom parameters = {kernel, every_thread, user_data};
    memcpy(node->parameters, &parameters, sizeof parameters);
    node->operation = custom;
}

// A `ggml_backend_sched_eval_callback`. It sees each node first, and asks for no result.
bool substitute(Tensor *node, bool is_question, void *unused) {
    if (node->operation == matrix_product && can_multiply(node)) {
        replace(node, multiply, NULL);
    } else if (node->operation == flash_attention && can_attend(node)) {
        // Its first parameter, the scale of the scores, travels in the bits of the pointer.
        replace(node, attend, (void *)(uintptr_t)(uint32_t)node->parameters[0]);
    } else if (node->operation == gated_unit && can_gate(node)) {
        replace(node, gate, NULL);
    }
    // A graph may be computed again, with the kernels already in it.
    Custom parameters;
    memcpy(&parameters, node->parameters, sizeof parameters);
    if (node->operation == custom && (parameters.kernel == multiply || parameters.kernel == attend)) {
        *teamwork_of(node) = (Teamwork){0};
    }
    return false;
}
