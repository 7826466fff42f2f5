/* matmul on the tensor cores, in inline PTX for sm_80 and later.
 *
 * A block computes 64 x 64 of c, and each of its four warps a quarter of that. cp.async fetches the
 * next tiles of a and b into shared memory while ldmatrix and mma.sync work on the present ones.
 *
 * What to try next:
 * - Larger tiles, so that each byte that is fetched serves more products, and a third stage.
 * - Swizzle shared memory instead of padding it.
 * - Where c is small and K is long, give each block a part of K. */
#include <cuda_fp16.h>
#include <stdint.h>

constexpr int TILE = 64, DEPTH = 32, THREADS = 128;
constexpr int CHUNK = 8; /* halves in 16 bytes */

/* With a chunk of padding, the eight rows that ldmatrix reads lie in different banks. */
template <int ROWS, int COLUMNS> struct alignas(16) tile {
    half at[ROWS][COLUMNS + CHUNK];
};

__device__ uint32_t shared_address(const half *pointer)
{
    return __cvta_generic_to_shared(pointer);
}

/* Starts to copy the part of a matrix at (top, left). What lies outside the matrix becomes zero. */
template <int ROWS, int COLUMNS>
__device__ void fetch(tile<ROWS, COLUMNS> &to, const half *matrix, int64_t rows, int64_t columns,
                      int64_t top, int64_t left)
{
    for (int i = threadIdx.x * CHUNK; i < ROWS * COLUMNS; i += THREADS * CHUNK) {
        half *chunk = &to.at[i / COLUMNS][i % COLUMNS];
        int64_t row = top + i / COLUMNS, column = left + i % COLUMNS;
        if (columns % CHUNK == 0) {
            bool is_inside = row < rows && column < columns;
            asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;"
                         :
                         : "r"(shared_address(chunk)),
                           "l"(is_inside ? matrix + row * columns + column : matrix),
                           "r"(is_inside ? 16 : 0)
                         : "memory");
            continue;
        }
        /* These rows are not aligned as cp.async needs. */
        for (int j = 0; j < CHUNK; j++)
            chunk[j] = row < rows && column + j < columns ? matrix[row * columns + column + j]
                                                          : __float2half(0);
    }
}

/* 16 x 16 of a, as four 8 x 8 matrices. Each lane gives the address of one row of one of them. */
__device__ void load_a(uint32_t (&a)[4], const half *row)
{
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(a[0]), "=r"(a[1]), "=r"(a[2]), "=r"(a[3])
                 : "r"(shared_address(row))
                 : "memory");
}

/* 16 x 8 of b, which mma takes by columns. */
__device__ void load_b(uint32_t (&b)[2], const half *row)
{
    asm volatile("ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {%0, %1}, [%2];"
                 : "=r"(b[0]), "=r"(b[1])
                 : "r"(shared_address(row))
                 : "memory");
}

__device__ void multiply_add(float (&c)[4], const uint32_t (&a)[4], const uint32_t (&b)[2])
{
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
                 "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                 : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
                 : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
}

__global__ void __launch_bounds__(THREADS)
    multiply(const half *a, const half *b, half *c, int64_t M, int64_t N, int64_t K)
{
    __shared__ tile<TILE, DEPTH> of_a[2];
    __shared__ tile<DEPTH, TILE> of_b[2];
    int64_t top = blockIdx.y * TILE, left = blockIdx.x * TILE;
    int lane = threadIdx.x % 32, warp_top = threadIdx.x / 64 * 32;
    int warp_left = threadIdx.x / 32 % 2 * 32;
    auto fetch_stage = [&](int stage, int64_t k) {
        if (k < K) {
            fetch(of_a[stage], a, M, K, top, k);
            fetch(of_b[stage], b, K, N, k, left);
        }
        asm volatile("cp.async.commit_group;" ::: "memory");
    };

    float sums[2][4][4] = {};
    fetch_stage(0, 0);
    for (int64_t k = 0; k < K; k += DEPTH) {
        int stage = k / DEPTH % 2;
        fetch_stage(1 - stage, k + DEPTH);
        /* For this thread's copies but the newest, and then for the other threads. */
        asm volatile("cp.async.wait_group 1;" ::: "memory");
        __syncthreads();
        for (int step = 0; step < DEPTH; step += 16) {
            uint32_t rows[2][4], columns[4][2];
            for (int i = 0; i < 2; i++)
                load_a(rows[i],
                       &of_a[stage].at[warp_top + i * 16 + lane % 16][step + lane / 16 * 8]);
            for (int j = 0; j < 4; j++)
                load_b(columns[j], &of_b[stage].at[step + lane % 16][warp_left + j * 8]);
            for (int i = 0; i < 8; i++)
                multiply_add(sums[i / 4][i % 4], rows[i / 4], columns[i % 4]);
        }
        __syncthreads();
    }

    /* Of each 16 x 8, a lane holds two neighbours in one row, and the two that are 8 rows below. */
#pragma unroll
    for (int i = 0; i < 32; i++) {
        int64_t row = top + warp_top + i / 16 * 16 + i / 2 % 2 * 8 + lane / 4;
        int64_t column = left + warp_left + i / 4 % 4 * 8 + lane % 4 * 2 + i % 2;
        if (row < M && column < N)
            c[row * N + column] = __float2half(sums[i / 16][i / 4 % 4][i % 4]);
    }
}

extern "C" void run_kernel(const half *a, const half *b, half *c, int64_t M, int64_t N, int64_t K)
{
    dim3 blocks((N + TILE - 1) / TILE, (M + TILE - 1) / TILE);
    multiply<<<blocks, THREADS>>>(a, b, c, M, N, K);
}
