/* Parts of the CUDA runtime that are only declared, so that a source builds whose kernel does not
 * reach them. A benchmark that was left in the file is the usual case. */
#pragma once

typedef struct CUgraph_st *cudaGraph_t;
typedef struct CUgraphExec_st *cudaGraphExec_t;
typedef struct CUgraphNode_st *cudaGraphNode_t;
typedef struct CUmemPoolHandle_st *cudaMemPool_t;
typedef unsigned long long cudaTextureObject_t;

enum cudaStreamCaptureMode {
    cudaStreamCaptureModeGlobal,
    cudaStreamCaptureModeThreadLocal,
    cudaStreamCaptureModeRelaxed,
};

enum cudaMemPoolAttr { cudaMemPoolAttrReleaseThreshold };

enum cudaMemoryType {
    cudaMemoryTypeUnregistered,
    cudaMemoryTypeHost,
    cudaMemoryTypeDevice,
    cudaMemoryTypeManaged,
};

struct cudaPointerAttributes {
    cudaMemoryType type;
    int device;
    void *devicePointer, *hostPointer;
};

#define KJEMU_NOT_EMULATED(name)                                                                   \
    template <class... Argument> inline cudaError_t name(const Argument &...)                      \
    {                                                                                              \
        kjemu_unsupported(#name);                                                                  \
    }

KJEMU_NOT_EMULATED(cudaStreamBeginCapture)
KJEMU_NOT_EMULATED(cudaStreamEndCapture)
KJEMU_NOT_EMULATED(cudaGraphInstantiate)
KJEMU_NOT_EMULATED(cudaGraphInstantiateWithFlags)
KJEMU_NOT_EMULATED(cudaGraphLaunch)
KJEMU_NOT_EMULATED(cudaGraphDestroy)
KJEMU_NOT_EMULATED(cudaGraphExecDestroy)
KJEMU_NOT_EMULATED(cudaDeviceGetDefaultMemPool)
KJEMU_NOT_EMULATED(cudaMemPoolSetAttribute)
KJEMU_NOT_EMULATED(cudaMemPrefetchAsync)
KJEMU_NOT_EMULATED(cudaHostRegister)
KJEMU_NOT_EMULATED(cudaHostUnregister)
KJEMU_NOT_EMULATED(cudaPointerGetAttributes)
KJEMU_NOT_EMULATED(cudaDeviceGetLimit)
KJEMU_NOT_EMULATED(cudaDeviceCanAccessPeer)
KJEMU_NOT_EMULATED(cudaDeviceEnablePeerAccess)
KJEMU_NOT_EMULATED(cudaOccupancyMaxActiveClusters)
KJEMU_NOT_EMULATED(cudaOccupancyMaxPotentialClusterSize)
KJEMU_NOT_EMULATED(cudaOccupancyAvailableDynamicSMemPerBlock)
