/* The toolkit's own CUB and libcu++, which the emulator builds from its headers. */
#include <cooperative_groups.h>
#include <cub/block/block_load.cuh>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda/functional>
#include <cuda/pipeline>
#include <cuda/std/array>
#include <cuda/std/bit>
#include <cuda/std/cmath>
#include <cuda/std/limits>
#include <cuda/std/tuple>
#include <cuda_fp16.h>

#include "check.cuh"

namespace cg = cooperative_groups;

constexpr int THREADS = 96, ITEMS = 2, COUNT = THREADS * ITEMS;

struct larger {
    template <class T> __device__ T operator()(T a, T b) const
    {
        return a < b ? b : a;
    }
};

__global__ void reduces_and_scans()
{
    int t = threadIdx.x, lane = t % 32;
    using Reduce = cub::BlockReduce<float, THREADS>;
    using Scan = cub::BlockScan<int, THREADS>;
    using WarpReduce = cub::WarpReduce<double>;
    using WarpScan = cub::WarpScan<long long, 8>;
    __shared__ union {
        Reduce::TempStorage reduce;
        Scan::TempStorage scan;
    } room;
    __shared__ WarpReduce::TempStorage of_warp[THREADS / 32];
    __shared__ WarpScan::TempStorage of_eight[THREADS / 8];

    float sum = Reduce(room.reduce).Sum(float(t));
    __syncthreads();
    float most = Reduce(room.reduce).Reduce(float(t), larger(), 50);
    assert(t || (sum == THREADS * (THREADS - 1) / 2 && most == 49));
    __syncthreads();
    int before, total;
    Scan(room.scan).ExclusiveSum(t, before, total);
    assert(before == t * (t - 1) / 2 && total == THREADS * (THREADS - 1) / 2);
    double in_warp = WarpReduce(of_warp[t / 32]).Sum(lane + 0.5);
    assert(lane || in_warp == 512);
    long long so_far;
    WarpScan(of_eight[t / 8]).InclusiveSum(1LL << 40, so_far);
    assert(so_far == (t % 8 + 1LL) << 40);
}

__global__ void count_down(int *values)
{
    values[threadIdx.x] = COUNT - 1 - threadIdx.x;
}

__global__ void sorts(const int *values)
{
    using Load = cub::BlockLoad<int, THREADS, ITEMS, cub::BLOCK_LOAD_WARP_TRANSPOSE>;
    using Sort = cub::BlockRadixSort<int, THREADS, ITEMS>;
    __shared__ Load::TempStorage load;
    __shared__ Sort::TempStorage sort;
    int own[ITEMS];
    Load(load).Load(values, own);
    Sort(sort).Sort(own);
    for (int i = 0; i < ITEMS; i++)
        assert(own[i] == threadIdx.x * ITEMS + i);
}

__global__ void uses_the_standard_library(int *counter)
{
    cuda::std::array<float, 2> pair = {cuda::std::numeric_limits<float>::max(), -2};
    auto [bits, size] =
        cuda::std::make_tuple(cuda::std::popcount(threadIdx.x), cuda::std::abs(pair[1]));
    assert(bits == __popc(threadIdx.x) && size == 2);
    cuda::atomic_ref<int, cuda::thread_scope_device> shared(*counter);
    shared.fetch_add(1, cuda::memory_order_release);
    while (shared.load(cuda::memory_order_acquire) < gridDim.x * blockDim.x) {
    }
}

__global__ void copies_behind_a_barrier(const int *values)
{
    __shared__ alignas(16) int tile[COUNT / 2];
#pragma nv_diag_suppress static_var_with_dynamic_init
    __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
    auto block = cg::this_thread_block();
    if (threadIdx.x == 0)
        init(&barrier, block.size());
    block.sync();
    int other = THREADS - 1 - threadIdx.x;
    cuda::memcpy_async(block, tile, values, sizeof tile, barrier);
    barrier.arrive_and_wait();
    assert(tile[other] == values[other]);
    barrier.wait(barrier.arrive());
    cuda::memcpy_async(block, tile, values + THREADS, cuda::aligned_size_t<16>(sizeof tile),
                       barrier);
    barrier.arrive_and_wait();
    assert(tile[other] == values[THREADS + other]);
}

__global__ void copies_through_pipelines(const int *values)
{
    constexpr int STAGES = 2, PART = 32;
    __shared__ int tiles[STAGES][PART], own[THREADS];
    __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, STAGES> state;
    auto block = cg::this_thread_block();
    auto pipeline = cuda::make_pipeline(block, &state);
    for (int read = 0, fetched = 0; read < COUNT / PART; read++) {
        for (; fetched < COUNT / PART && fetched < read + STAGES; fetched++) {
            pipeline.producer_acquire();
            cuda::memcpy_async(block, tiles[fetched % STAGES], values + fetched * PART,
                               sizeof *tiles, pipeline);
            pipeline.producer_commit();
        }
        pipeline.consumer_wait();
        assert(tiles[read % STAGES][threadIdx.x % PART] ==
               values[read * PART + threadIdx.x % PART]);
        pipeline.consumer_release();
    }

    auto alone = cuda::make_pipeline();
    alone.producer_acquire();
    cuda::memcpy_async(own + threadIdx.x, values + threadIdx.x, sizeof(int), alone);
    alone.producer_commit();
    cuda::pipeline_consumer_wait_prior<0>(alone);
    assert(own[threadIdx.x] == values[threadIdx.x]);
}

void check()
{
    int *values = zeros<int>(COUNT);
    reduces_and_scans<<<2, THREADS>>>();
    count_down<<<1, COUNT>>>(values);
    sorts<<<1, THREADS>>>(values);
    uses_the_standard_library<<<2, 32>>>(zeros<int>(1));
    copies_behind_a_barrier<<<2, THREADS>>>(values);
    copies_through_pipelines<<<2, THREADS>>>(values);
    cudaDeviceSynchronize();
}
