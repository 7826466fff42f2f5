/* mma.sync and ldmatrix, with each fragment filled as the PTX manual's formulas say. In those, g is
 * a lane's group of four and t its place in the group. Small integers make the sums exact. */
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "check.cuh"

__device__ int a_at(int row, int k)
{
    return (row * 7 + k * k) % 11 - 5;
}
__device__ int b_at(int k, int column)
{
    return (k * 5 + column * column) % 13 - 6;
}

/* Of the i-th element of a lane's accumulator, which starts as i. */
__device__ int expected(int i, int depth)
{
    int row = threadIdx.x / 4 + (i < 2 ? 0 : 8), column = threadIdx.x % 4 * 2 + (i & 1), sum = i;
    for (int k = 0; k < depth; k++)
        sum += a_at(row, k) * b_at(k, column);
    return sum;
}

template <class T, int COUNT> union fragment {
    T x[COUNT];
    uint32_t word[COUNT * sizeof(T) / 4];
};

#define MMA(code, constraint, c, a, b)                                                             \
    asm volatile("mma.sync.aligned." code " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9},"         \
                 "{%0, %1, %2, %3};"                                                               \
                 : "+" constraint(c[0]), "+" constraint(c[1]), "+" constraint(c[2]),               \
                   "+" constraint(c[3])                                                            \
                 : "r"(a.word[0]), "r"(a.word[1]), "r"(a.word[2]), "r"(a.word[3]), "r"(b.word[0]), \
                   "r"(b.word[1]))

__global__ void multiplies_bfloat16()
{
    int g = threadIdx.x / 4, t = threadIdx.x % 4;
    fragment<nv_bfloat16, 8> a;
    fragment<nv_bfloat16, 4> b;
    for (int i = 0; i < 8; i++)
        a.x[i] = a_at(i < 2 || (i >= 4 && i < 6) ? g : g + 8, t * 2 + (i & 1) + (i < 4 ? 0 : 8));
    for (int i = 0; i < 4; i++)
        b.x[i] = b_at(t * 2 + (i & 1) + (i < 2 ? 0 : 8), g);
    float c[] = {0, 1, 2, 3};
    MMA("m16n8k16.row.col.f32.bf16.bf16.f32", "f", c, a, b);
    for (int i = 0; i < 4; i++)
        assert(c[i] == expected(i, 16));
}

__global__ void multiplies_tf32()
{
    int g = threadIdx.x / 4, t = threadIdx.x % 4;
    fragment<float, 4> a;
    fragment<float, 2> b = {{float(b_at(t, g)), float(b_at(t + 4, g))}};
    for (int i = 0; i < 4; i++)
        a.x[i] = a_at(i == 0 || i == 2 ? g : g + 8, i < 2 ? t : t + 4);
    float c[] = {0, 1, 2, 3};
    MMA("m16n8k8.row.col.f32.tf32.tf32.f32", "f", c, a, b);
    for (int i = 0; i < 4; i++)
        assert(c[i] == expected(i, 8));
}

__global__ void multiplies_bytes()
{
    int g = threadIdx.x / 4, t = threadIdx.x % 4;
    fragment<int8_t, 16> a;
    fragment<int8_t, 8> b;
    for (int i = 0; i < 16; i++)
        a.x[i] = a_at(i < 4 || (i >= 8 && i < 12) ? g : g + 8, t * 4 + (i & 3) + (i < 8 ? 0 : 16));
    for (int i = 0; i < 8; i++)
        b.x[i] = b_at(t * 4 + (i & 3) + (i < 4 ? 0 : 16), g);
    int c[] = {0, 1, 2, 3};
    MMA("m16n8k32.row.col.s32.s8.s8.s32", "r", c, a, b);
    for (int i = 0; i < 4; i++)
        assert(c[i] == expected(i, 32));
}

__global__ void multiplies_into_halves_and_doubles()
{
    int g = threadIdx.x / 4, t = threadIdx.x % 4;
    fragment<half, 4> a, c;
    fragment<half, 2> b;
    for (int i = 0; i < 4; i++) {
        a.x[i] = a_at(i < 2 ? g : g + 8, t * 2 + (i & 1));
        b.x[i & 1] = b_at(t * 2 + (i & 1), g);
        c.x[i] = i;
    }
    asm volatile(
        "mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {%0, %1}, {%2, %3}, {%4}, {%0, %1};"
        : "+r"(c.word[0]), "+r"(c.word[1])
        : "r"(a.word[0]), "r"(a.word[1]), "r"(b.word[0]));
    for (int i = 0; i < 4; i++)
        assert(float(c.x[i]) == expected(i, 8));

    double d[] = {0, 1};
    asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
                 : "+d"(d[0]), "+d"(d[1])
                 : "d"(double(a_at(g, t))), "d"(double(b_at(t, g))));
    assert(d[0] == expected(0, 4) && d[1] == expected(1, 4));
}

__global__ void moves_matrices()
{
    __shared__ alignas(16) uint16_t rows[16][8];
    int g = threadIdx.x / 4, t = threadIdx.x % 4;
    for (int i = threadIdx.x; i < 16 * 8; i += 32)
        rows[i / 8][i % 8] = i;
    __syncwarp();
    uint32_t address = __cvta_generic_to_shared(rows[threadIdx.x % 16]), plain[2], turned[2], moved;
    asm volatile("ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%0, %1}, [%4];"
                 "ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {%2, %3}, [%4];"
                 : "=&r"(plain[0]), "=&r"(plain[1]), "=r"(turned[0]), "=r"(turned[1])
                 : "r"(address)
                 : "memory");
    for (int i = 0; i < 2; i++) {
        assert(plain[i] == (rows[8 * i + g][2 * t] | rows[8 * i + g][2 * t + 1] << 16));
        assert(turned[i] == (rows[8 * i + 2 * t][g] | rows[8 * i + 2 * t + 1][g] << 16));
    }
    asm volatile("movmatrix.sync.aligned.m8n8.trans.b16 %0, %1;" : "=r"(moved) : "r"(plain[1]));
    assert(moved == turned[1]);
#if __CUDA_ARCH__ >= 900
    __syncwarp();
    asm volatile("stmatrix.sync.aligned.m8n8.x2.shared.b16 [%0], {%1, %2};" ::"r"(address),
                 "r"(turned[0]), "r"(turned[1])
                 : "memory");
    __syncwarp();
    assert(rows[8 + g][t] == 64 + t * 8 + g);
#endif
}

void check()
{
    multiplies_bfloat16<<<1, 32>>>();
    multiplies_tf32<<<1, 32>>>();
    multiplies_bytes<<<1, 32>>>();
    multiplies_into_halves_and_doubles<<<1, 32>>>();
    moves_matrices<<<1, 32>>>();
    cudaDeviceSynchronize();
}
