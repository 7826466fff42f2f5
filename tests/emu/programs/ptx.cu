/* Inline PTX, against values worked out from the PTX manual. */
#include "check.cuh"

/* The result of one instruction, whose operands are literals. */
#define RESULT(T, constraint, code)                                                                \
    [] {                                                                                           \
        T result;                                                                                  \
        asm(code ";" : "=" constraint(result));                                                    \
        return result;                                                                             \
    }()
#define SHORT(code) RESULT(uint16_t, "h", code)
#define WORD(code) RESULT(uint32_t, "r", code)
#define LONG(code) RESULT(uint64_t, "l", code)
#define FLOAT(code) RESULT(float, "f", code)

__global__ void computes_with_integers()
{
    assert(WORD("add.sat.s32 %0, 0x7fffffff, 1") == 0x7fffffff);
    assert(WORD("mul.hi.s32 %0, -2, 0x40000000") == ALL);
    assert(LONG("mad.wide.u32 %0, 0xffffffff, 2, 3") == 0x200000001);
    assert(WORD("div.s32 %0, -7, 2") == -3 && WORD("rem.u32 %0, 7, 4") == 3);
    assert(WORD("min.s32 %0, -1, 1") == ALL && WORD("min.u32 %0, -1, 1") == 1);
    assert(WORD("shl.b32 %0, 1, 32") == 0 && WORD("shr.s32 %0, -8, 99") == ALL);
    assert(WORD("lop3.b32 %0, 0x12345678, 0x000f000f, 0x64006400, 0xea") == 0x64046408);
    assert(WORD("prmt.b32 %0, 0x83828180, 0x07060504, 0x9740") == 0xff070480);
    assert(WORD("bfe.s32 %0, 0xf0, 4, 4") == ALL && WORD("bfe.u32 %0, 0xf0000000, 30, 8") == 3);
    assert(WORD("bfi.b32 %0, 0xff, 0x10000, 4, 4") == 0x100f0);
    assert(WORD("shf.l.wrap.b32 %0, 0x80000000, 1, 33") == 3);
    assert(WORD("clz.b32 %0, 1") == 31 && WORD("bfind.u32 %0, 0") == ALL);
    assert(WORD("dp4a.s32.u32 %0, 0xff02, 0xff03, 1") == 1 + 6 - 255);
    assert(WORD("{ .reg .b16 a<2>; mov.b32 {a0, a1}, 0x12345678; mov.b32 %0, {a1, a0}; } mov.b32 "
                "%0, %0") == 0x56781234);
    assert(WORD("mov.u32 %0, %%laneid") == threadIdx.x % 32);
    assert(WORD("mov.u32 %0, %%lanemask_lt") == (1u << threadIdx.x % 32) - 1);

    int sum = 0;
    asm("{ .reg .pred p; .reg .s32 i; mov.s32 i, %1;\n"
        "again: add.s32 %0, %0, i; sub.s32 i, i, 1; // counts down\n"
        "setp.le.s32 p, i, 0; @!p bra again; }"
        : "+r"(sum)
        : "n"(4));
    assert(sum == 10);
}

__global__ void computes_with_floats(float nan)
{
    assert(FLOAT("add.rp.f32 %0, 0f3f800000, 0f00000001") == 0x1.000002p0f);
    assert(FLOAT("fma.rn.sat.f32 %0, 2.0, 3.0, -1.0") == 1);
    assert(fabsf(FLOAT("ex2.approx.ftz.f32 %0, 3.0") - 8) < 1e-5f);
    assert(WORD("cvt.rni.s32.f32 %0, 2.5") == 2 && WORD("cvt.rmi.s32.f32 %0, -0.5") == ALL);
    assert(WORD("cvt.rni.sat.s8.f32 %0, -300.0") == -128);
    assert(FLOAT("cvt.rz.f32.u32 %0, 0xffffffff") == 0x1.fffffep31f);
    assert(SHORT("cvt.rz.f16.f32 %0, 1e9") == 0x7bff && SHORT("cvt.rn.f16.f32 %0, 1e9") == 0x7c00);
    assert(WORD("cvt.rn.bf16x2.f32 %0, 1.0, -2.0") == 0x3f80c000);
    assert(WORD("cvt.rn.relu.f16x2.f32 %0, 1.0, -2.0") == 0x3c000000);
    assert(WORD("cvt.rna.tf32.f32 %0, 0f3f801000") == 0x3f802000);
#if __CUDA_ARCH__ >= 890
    assert(SHORT("cvt.rn.satfinite.e4m3x2.f32 %0, 1000.0, -1.0") == 0x7eb8);
#endif
    uint32_t pair;
    asm("fma.rn.f16x2 %0, %1, %1, %2;" : "=r"(pair) : "r"(0x40003c00), "r"(0x3c003c00));
    assert(pair == 0x45004000);
    float larger, chosen;
    asm("{ .reg .pred p; max.f32 %0, %2, 1.0; setp.ltu.f32 p, %2, 0.0; selp.f32 %1, 2.0, 3.0, p; }"
        : "=f"(larger), "=f"(chosen)
        : "f"(nan));
    assert(larger == 1 && chosen == 2);
}

__global__ void exchanges()
{
    int lane = threadIdx.x % 32, value, is_valid;
    asm volatile(
        "{ .reg .pred p; shfl.sync.down.b32 %0|p, %2, 3, 0x181f, -1; selp.b32 %1, 1, 0, p; }"
        : "=r"(value), "=r"(is_valid)
        : "r"(lane));
    assert(is_valid == (lane % 8 < 5) && value == lane + 3 * is_valid);
    asm volatile("shfl.sync.up.b32 %0, %1, 1, 0, -1;" : "=r"(value) : "r"(lane));
    assert(value == max(lane - 1, 0));
    asm volatile("shfl.sync.idx.b32 %0, %1, 2, 0x101f, -1;" : "=r"(value) : "r"(lane));
    assert(value == lane / 16 * 16 + 2);
    asm volatile("{ .reg .pred p; setp.lt.s32 p, %1, 4; vote.sync.ballot.b32 %0, !p, -1; }"
                 : "=r"(value)
                 : "r"(lane));
    assert(value == ~15);
    asm volatile("redux.sync.min.s32 %0, %1, -1;" : "=r"(value) : "r"(-lane));
    assert(value == -31);
}

__global__ void loads_and_stores(int *words)
{
    __shared__ alignas(16) int near[8];
    uint32_t address = __cvta_generic_to_shared(near);
    int4 got;
    asm volatile("st.global.cs.v4.s32 [%0 + 16], {1, -2, 3, %1};" ::"l"(words), "r"(4) : "memory");
    asm volatile("ld.global.L1::no_allocate.L2::128B.v2.s32 {%0, %1}, [%2 + -8];"
                 : "=r"(got.x), "=r"(got.y)
                 : "l"(words + 8)
                 : "memory");
    asm volatile("ld.s8 %0, [%1];" : "=r"(got.z) : "l"(words + 5) : "memory");
    asm volatile("atom.global.max.s32 %0, [%1], 7;" : "=r"(got.w) : "l"(words + 5) : "memory");
    assert(got.x == 3 && got.y == 4 && got.z == -2 && got.w == -2 && words[5] == 7);
    __threadfence();

    asm volatile("cp.async.ca.shared.global [%0], [%1], 16, 4; cp.async.wait_all;"
                 "st.shared.s32 [%0 + 16], 5; red.shared.add.s32 [%0 + 16], 1;" ::"r"(address),
                 "l"(words + 4)
                 : "memory");
    assert(near[0] == 1 && near[1] == 0 && near[3] == 0 && near[4] == 6);
    assert(__cvta_shared_to_generic(address + 8) == near + 2);
}

/* The first warp hands values to the second. The third takes no part. */
__global__ void meets_at_named_barriers()
{
    __shared__ int handed[32];
    for (int round = 0; round < 3 && threadIdx.x < 64; round++) {
        if (threadIdx.x < 32) {
            handed[threadIdx.x] = round;
            asm volatile("bar.arrive 1, 64; bar.sync 2, 64;" ::: "memory");
        } else {
            asm volatile("bar.sync 1, 64;" ::: "memory");
            assert(handed[63 - threadIdx.x] == round);
            asm volatile("bar.arrive 2, 64;" ::: "memory");
        }
    }
    asm volatile("bar.sync 0;" ::: "memory");
    assert(handed[0] == 2);
}

void check()
{
    computes_with_integers<<<1, 40>>>();
    computes_with_floats<<<1, 1>>>(NAN);
    exchanges<<<1, 64>>>();
    loads_and_stores<<<1, 1>>>(zeros<int>(8));
    meets_at_named_barriers<<<4, 96>>>();
    cudaDeviceSynchronize();
}
