/* What the emulator's CUDA headers call, and its runtime defines. Both C and C++. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

enum {
    KJEMU_WARP_SIZE = 32,
    KJEMU_MAX_THREADS = 1024,
    KJEMU_MULTIPROCESSORS = 4,
    KJEMU_MAX_SHARED_BYTES = 227 << 10, /* of any card */
    KJEMU_RESIDENT_THREADS = 16384,
};

typedef struct {
    const char *name;
    int capability; /* 90 for 9.0 */
    int warp_size;
    int shared_bytes, opt_in_shared_bytes;
    bool has_ptx;
} kjemu_card;

/* Ends the job without blaming the submission. `what` is a noun phrase. */
void kjemu_unsupported(const char *what) __attribute__((noreturn));

/* Ends the job with a runtime error. `what` follows the name of the running thread. */
void kjemu_fault(const char *what) __attribute__((noreturn));

/* ---- Launches. Calling a kernel only defers its body; the launch that follows runs it. ---- */

typedef struct {
    unsigned x, y, z;
} kjemu_index;

typedef struct {
    const char *name;
    const kjemu_card *card;
    long max_threads; /* from __launch_bounds__ */
    void (*run)(const void *arguments);
    const void *arguments; /* copied */
    size_t argument_bytes;
} kjemu_kernel;

/* Must be called by the kernel's own function, which is how its attributes are found. */
void kjemu_defer(const kjemu_kernel *kernel);
void kjemu_launch(const kjemu_index *grid, const kjemu_index *block, size_t shared_bytes);
void kjemu_allow_shared(const void *function, size_t bytes);

/* ---- Barriers ---- */

/* Returns how many threads voted yes, and through `total` how many took part. */
int kjemu_sync_block(int line, bool vote, int *total);
void kjemu_sync_grid(void);

/* Lets other threads run, because this one may be waiting for them. */
void kjemu_poll(void);

/* ---- What the lanes of a warp do together ---- */

typedef enum {
    KJEMU_SYNC,
    KJEMU_SHUFFLE, /* gives the value of lane `argument` */
    KJEMU_BALLOT,
    KJEMU_MATCH,
    KJEMU_ADD,
    KJEMU_MIN, /* of signed 64-bit values */
    KJEMU_MAX,
    KJEMU_AND,
    KJEMU_OR,
    KJEMU_XOR,
    KJEMU_MMA,    /* the value points to a kjemu_mma */
    KJEMU_TASK,   /* the runtime's own: see warp_run_together */
    KJEMU_ACTIVE, /* gives the lanes that have come with the same `argument`; needs no mask */
} kjemu_collective;

uint64_t kjemu_warp(kjemu_collective operation, unsigned mask, uint64_t value, int argument);

/* One lane's part of c += a * b. */
typedef struct {
    int m, n, k;
    double a[16], b[16], c[8];
} kjemu_mma;

/* Where a lane's element lies in a matrix: two neighbours in each 8x8 tile, the tiles taken down
 * the columns. B is held transposed. For 16x16 halves this is what sm_80 does. */
static inline int kjemu_fragment_row(int rows, int lane, int element)
{
    return element / 2 % (rows / 8) * 8 + lane / 4;
}

static inline int kjemu_fragment_column(int rows, int lane, int element)
{
    return element / 2 / (rows / 8) * 8 + lane % 4 * 2 + element % 2;
}

/* ---- Memory ---- */

typedef enum { KJEMU_DEVICE, KJEMU_MAPPED } kjemu_memory;

void *kjemu_allocate(kjemu_memory kind, size_t bytes);
void kjemu_free(void *start);
void kjemu_copy(void *to, const void *from, size_t bytes);
void kjemu_fill(void *to, int byte, size_t bytes);

void *kjemu_static_shared(const char *name, size_t bytes, size_t element_bytes);
void *kjemu_dynamic_shared(void);
bool kjemu_is_shared(const void *address);
bool kjemu_is_global(const void *address);
bool kjemu_is_local(const void *address);

/* An address in the shared state space is the low half of its generic one. This is the way back. */
void *kjemu_shared_pointer(uint32_t address);

/* Checks an atomic access. Nothing else runs until the caller's next call to the runtime. */
void kjemu_atomic(const void *address, size_t bytes);
void kjemu_atomic_store(void *address, const void *value, size_t bytes);

/* The destination holds NaN until a wait has covered the copy's batch. */
void kjemu_async_copy(void *to, const void *from, size_t bytes, size_t zero_bytes);
void kjemu_async_commit(void);
void kjemu_async_wait(size_t batches_left);

/* ---- Inline PTX ---- */

/* Runs an asm statement, which reads and writes the bits of its operands. `code` is a literal. */
void kjemu_ptx(const char *code, uint64_t *operands, size_t count);

/* ---- Arithmetic ---- */

typedef enum { KJEMU_RN, KJEMU_RZ, KJEMU_RD, KJEMU_RU } kjemu_rounding;

/* The bits of the 16-bit float with that many fraction bits: 10 for half, 7 for bfloat16. */
unsigned short kjemu_narrow(double value, int fraction_bits, kjemu_rounding rounding);

/* The 8-bit floats: e4m3 has 3 fraction bits, and e5m2 has 2. Narrowing rounds to nearest. */
uint8_t kjemu_narrow_fp8(double value, int fraction_bits, bool saturates);
float kjemu_widen_fp8(uint8_t bits, int fraction_bits);

/* a * b + c, rounded to odd, so that rounding it again to fewer bits gives the exact answer. */
double kjemu_fma_to_odd(float a, float b, float c);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
