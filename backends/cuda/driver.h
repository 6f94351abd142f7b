// The part of the CUDA driver API that Ingot uses, declared here so that it builds with no toolkit.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace ingot::cuda {

enum class Result : int {
  success = 0,
  invalid_value = 1,
  out_of_memory = 2,
  stub_library = 34,
  no_device = 100,
  unsupported_ptx_version = 222,
};

enum class Attribute : int { multiprocessors = 16, capability_major = 75, capability_minor = 76 };

enum class PointerAttribute : int { device_ordinal = 9, range_start = 11, range_size = 12 };

inline constexpr unsigned stream_non_blocking = 1;
inline constexpr unsigned event_without_timing = 2;
/// The handle that means another stream on each thread.
inline constexpr std::uintptr_t stream_per_thread = 2;

using Address = std::uint64_t;
using DeviceHandle = int;
using ContextHandle = struct OpaqueContext*;
using Stream = struct OpaqueStream*;
using Event = struct OpaqueEvent*;
using Module = struct OpaqueModule*;
using Function = struct OpaqueFunction*;
using GraphDraft = struct OpaqueGraph*;
using GraphNode = struct OpaqueGraphNode*;
using GraphInstance = struct OpaqueGraphInstance*;

/// One launch, as `CUDA_KERNEL_NODE_PARAMS_v2`.
struct KernelNode {
  Function function;
  std::array<unsigned, 3> blocks;
  std::array<unsigned, 3> threads;
  unsigned dynamic_shared_bytes = 0;
  void** parameters = nullptr;
  void** extra = nullptr;
  void* library_kernel = nullptr;
  ContextHandle context = nullptr;
};

// clang-format off
#define INGOT_DRIVER_FUNCTIONS(ROW)                                                                \
  ROW(initialize,        cuInit,                   unsigned)                                       \
  ROW(version,           cuDriverGetVersion,       int*)                                           \
  ROW(error_name,        cuGetErrorName,           Result, const char**)                           \
  ROW(error_text,        cuGetErrorString,         Result, const char**)                           \
  ROW(device_count,      cuDeviceGetCount,         int*)                                           \
  ROW(device,            cuDeviceGet,              DeviceHandle*, int)                             \
  ROW(device_name,       cuDeviceGetName,          char*, int, DeviceHandle)                       \
  ROW(device_memory,     cuDeviceTotalMem_v2,      std::size_t*, DeviceHandle)                     \
  ROW(device_attribute,  cuDeviceGetAttribute,     int*, Attribute, DeviceHandle)                  \
  ROW(retain_context,    cuDevicePrimaryCtxRetain, ContextHandle*, DeviceHandle)                   \
  ROW(push_context,      cuCtxPushCurrent_v2,      ContextHandle)                                  \
  ROW(pop_context,       cuCtxPopCurrent_v2,       ContextHandle*)                                 \
  ROW(context_device,    cuCtxGetDevice,           DeviceHandle*)                                  \
  ROW(wait_for_context,  cuCtxSynchronize,         void)                                           \
  ROW(reach_peer,        cuCtxEnablePeerAccess,    ContextHandle, unsigned)                        \
  ROW(create_stream,     cuStreamCreate,           Stream*, unsigned)                              \
  ROW(stream_context,    cuStreamGetCtx,           Stream, ContextHandle*)                         \
  ROW(wait_for_stream,   cuStreamSynchronize,      Stream)                                         \
  ROW(follow_event,      cuStreamWaitEvent,        Stream, Event, unsigned)                        \
  ROW(create_event,      cuEventCreate,            Event*, unsigned)                               \
  ROW(record_event,      cuEventRecord,            Event, Stream)                                  \
  ROW(wait_for_event,    cuEventSynchronize,       Event)                                          \
  ROW(allocate,          cuMemAlloc_v2,            Address*, std::size_t)                          \
  ROW(free,              cuMemFree_v2,             Address)                                        \
  ROW(allocate_pinned,   cuMemHostAlloc,           void**, std::size_t, unsigned)                  \
  ROW(free_pinned,       cuMemFreeHost,            void*)                                          \
  ROW(pointer_attribute, cuPointerGetAttribute,    void*, PointerAttribute, Address)               \
  ROW(copy_to_device,    cuMemcpyHtoDAsync_v2,     Address, const void*, std::size_t, Stream)      \
  ROW(copy_to_host,      cuMemcpyDtoHAsync_v2,     void*, Address, std::size_t, Stream)            \
  ROW(copy_on_device,    cuMemcpyDtoDAsync_v2,     Address, Address, std::size_t, Stream)          \
  ROW(copy_from_peer,    cuMemcpyPeerAsync,        Address, ContextHandle, Address, ContextHandle, \
                                                   std::size_t, Stream)                            \
  ROW(fill_words,        cuMemsetD2D32Async,       Address, std::size_t, unsigned, std::size_t,    \
                                                   std::size_t, Stream)                            \
  ROW(create_graph,      cuGraphCreate,            GraphDraft*, unsigned)                          \
  ROW(destroy_graph,     cuGraphDestroy,           GraphDraft)                                     \
  ROW(launch_graph,      cuGraphLaunch,            GraphInstance, Stream)                          \
  ROW(destroy_instance,  cuGraphExecDestroy,       GraphInstance)                                  \
  ROW(load_module,       cuModuleLoadData,         Module*, const void*)                           \
  ROW(unload_module,     cuModuleUnload,           Module)                                         \
  ROW(find_function,     cuModuleGetFunction,      Function*, Module, const char*)                 \
  ROW(launch,            cuLaunchKernel,           Function, unsigned, unsigned, unsigned,         \
                                                   unsigned, unsigned, unsigned, unsigned, Stream, \
                                                   void**, void**)

/// These are null if the driver is older than CUDA 11.4, 12.0 and 12.5.
#define INGOT_NEWER_DRIVER_FUNCTIONS(ROW)                                                          \
  ROW(instantiate_graph, cuGraphInstantiateWithFlags, GraphInstance*, GraphDraft,                  \
                                                      unsigned long long)                          \
  ROW(add_kernel_node,   cuGraphAddKernelNode_v2,     GraphNode*, GraphDraft, const GraphNode*,    \
                                                      std::size_t, const KernelNode*)              \
  ROW(record_context,    cuCtxRecordEvent,            ContextHandle, Event)
// clang-format on

struct Driver {
#define INGOT_ROW(name, symbol, ...) Result (*name)(__VA_ARGS__);
  INGOT_DRIVER_FUNCTIONS(INGOT_ROW)
  INGOT_NEWER_DRIVER_FUNCTIONS(INGOT_ROW)
#undef INGOT_ROW
};

/// Loads and initialises the driver. Throws a `DeviceError` that says what to install, or that the
/// driver may no longer be called: the process is exiting, or is a forked child.
const Driver& driver();

/// Unless `result` is success, throws "`device`: could not `action`", with the reason.
void check(Result result, std::string_view device, std::string_view action);

struct Properties {
  int ordinal = 0;
  DeviceHandle handle = 0;
  /// Such as "cuda:0".
  std::string name;
  std::string model;
  /// Compute capability 8.6 is 86.
  int architecture = 0;
  int multiprocessors = 0;
  std::size_t memory_bytes = 0;
};

/// The newest CUDA that the driver supports. 12.4 is 12040.
int driver_version();
int device_count();
Properties properties_of(int ordinal);

}  // namespace ingot::cuda
