// Working memory that a thread keeps between kernels, as fresh pages take long to touch.

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "kernels.h"

static pthread_key_t memory;  // Freed when its thread ends.
static _Thread_local size_t capacity;

__attribute__((constructor)) static void create_key(void) { pthread_key_create(&memory, free); }

void *scratch(size_t bytes) {
    if (bytes > capacity) {
        free(pthread_getspecific(memory));
        capacity = (bytes + 63) / 64 * 64;
        void *larger = aligned_alloc(64, capacity);
        if (!larger) {  // ggml gives a kernel no way to report a failure.
            fputs("bureau: out of memory; lower engine.memory_mib\n", stderr);
            _Exit(1);
        }
        pthread_setspecific(memory, larger);
    }
    return pthread_getspecific(memory);
}
