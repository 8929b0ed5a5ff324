// The pieces of a step that the workloads share.
#pragma once

#include <cstdint>
#include <string_view>
#include <utility>

#include "simulate/program.hpp"
#include "simulate/workloads/transformer.hpp"

namespace rankscope::simulation {

inline constexpr Synchronize kReadScalar{"aten::item", "aclrtSynchronizeStreamWithTimeout"};
inline constexpr Synchronize kDrainDevice{"npu::synchronize", "aclrtSynchronizeDeviceWithTimeout"};

class ProgramBuilder {
 protected:
  explicit ProgramBuilder(const Scenario& scenario) : scenario_(scenario) {}

  void emit(Action action);
  void scope(ScopeStyle style, std::string_view label, const auto& body) {
    const bool recorded = style == ScopeStyle::RecordFunction || scenario_.mstx;
    if (recorded) emit(Scope{style, label, true});
    body();
    if (recorded) emit(Scope{style, label, false});
  }

  /// Returns where its actions begin, for `runBackward`.
  int runForward(const Operation& operation);
  void runBackward(const Operation& operation, int forwardPosition);

  void loadBatch();
  /// The hosts' barrier, if the scenario has one.
  void meetOnHosts();
  /// Clips the gradients of that many parameters, and updates them.
  void update(std::int64_t parameters);
  /// The exit flag and the timers that the training loop logs.
  void report();

  static Communicate scalars(Role role, OpKind kind, std::int64_t count);
  /// The host reads what the device has computed.
  void readBack();

  Program finish() { return std::move(program_); }

  const Scenario& scenario_;
  int microbatch_ = 0;
  bool backward_ = false;

 private:
  int position() const { return static_cast<int>(program_.instructions.size()); }
  /// A few numbers that all ranks pool, and that the host then reads.
  void agree(OpKind kind, std::int64_t count);

  Program program_;
};

}  // namespace rankscope::simulation
