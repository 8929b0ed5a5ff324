// What a training process is told to do, one call at a time.
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <variant>
#include <vector>

#include "rankscope/communication.hpp"
#include "simulate/kernels.hpp"
#include "simulate/layout.hpp"
#include "simulate/workloads/schedule.hpp"

namespace rankscope::simulation {

struct RunKernel {
  std::shared_ptr<const KernelSpec> spec{};
  int differentiates = -1;  ///< in a backward pass: the position of its forward kernel
};

struct Communicate {
  Role role = Role::World;
  OpKind kind = OpKind::AllReduce;
  std::string_view dataType = "BFP16";
  /// Of the whole tensor, before it is scattered or after it is gathered.
  std::int64_t fixedBytes = 0;
  std::int64_t bytesPerToken = 0;
  Exchange legs{};                            ///< empty for a collective
  bool overlapped = false;                    ///< later kernels do not wait for it
  int index = 0;                              ///< counts the step's listed ops in this group
  std::shared_ptr<const KernelSpec> fused{};  ///< the kernel that carries it out, amid its own work

  /// Whether HCCL takes part, so that the profiler lists an op. Expert kernels move their own data.
  bool isListed() const { return !fused || role != Role::Expert; }
};

/// Later kernels wait for overlapped communication.
struct AwaitCommunication {
  bool onlyPrefetch = false;  ///< for the latest allGather, not for all of it
};

/// The hosts of all ranks wait for each other. No device takes part.
struct HostBarrier {};

/// The host waits for the device.
struct Synchronize {
  std::string_view op{};
  std::string_view api{};
};

struct LoadData {};

/// A few bytes between host and device, on the compute stream.
struct CopyMemory {
  std::string_view api{};
};

/// How the training script labels a stretch of its work.
enum class ScopeStyle : std::uint8_t {
  RecordFunction,  ///< a PyTorch op around it
  Module,          ///< an MSTX range of the domain `Module`, on the host alone
  DeviceRange,     ///< an MSTX range that is also timed on the device
  MarkPair,        ///< the MSTX marks `<label>_start` and `<label>_stop`
};

struct Scope {
  ScopeStyle style = ScopeStyle::Module;
  std::string_view label{};
  bool opens = true;
};

using Action = std::variant<RunKernel, Communicate, AwaitCommunication, HostBarrier, Synchronize,
                            LoadData, CopyMemory, Scope>;

struct Instruction {
  Action action{};
  int microbatch = 0;
  bool backward = false;  ///< it runs on the autograd thread
};

}  // namespace rankscope::simulation
