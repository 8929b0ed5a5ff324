// A rank's operators, with the device work and the memory of each, and the modules around them.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "rankscope/profile.hpp"

namespace rankscope::advisor {

/// msprof-analyze counts some things in one way for databases and in another for traces. Both
/// sides of a comparison are counted alike: as databases if both have one.
enum class Convention : std::uint8_t { Databases, Traces };

/// In `CallTree::texts`; 0 is the empty text.
using TextId = std::uint32_t;

struct Call {
  TextId name = 0;
  TextId shapes = 0;
  TextId types = 0;
  TextId stack = 0;
  Interval span{};
  ThreadId thread = kUnknown;
  Row parent = kNoRow;
  Row end = kNoRow;  ///< the calls inside it are those after it and before this one
  int depth = 0;

  void serialize(auto& archive) {
    archive(name, shapes, types, stack, span, thread, parent, end, depth);
  }
};

/// A kernel or, by the convention of traces, also a copy or a communication op.
struct Work {
  Row call = kNoRow;
  TextId name = 0;
  TextId core = 0;
  TextId shapes = 0;
  std::int64_t taskId = kUnknown;
  Ns duration = 0;

  void serialize(auto& archive) { archive(call, name, core, shapes, taskId, duration); }
};

struct Block {
  Row call = kNoRow;
  TextId name = 0;
  std::int64_t bytes = 0;
  Ns allocatedAt = 0;
  std::optional<Ns> releasedAt{};

  Ns heldFor() const { return releasedAt.value_or(allocatedAt) - allocatedAt; }
  void serialize(auto& archive) { archive(call, name, bytes, allocatedAt, releasedAt); }
};

/// One call of an `nn.Module` or an optimizer, or a backward op of a module.
struct Module {
  /// One of its outermost operators, with the work that no module inside this one has.
  struct Operator {
    Row call = kNoRow;
    std::vector<Row> work{};

    void serialize(auto& archive) { archive(call, work); }
  };

  TextId name = 0;  ///< `nn.Module: Linear_0`, or `[ BACKWARD ]` and the path of the forward one
  TextId stack = 0;
  Ns start = 0;
  Row parent = kNoRow;
  bool isBackward = false;
  Ns selfTime = 0;  ///< on the device, as is the total
  Ns totalTime = 0;
  std::vector<Operator> operators{};

  void serialize(auto& archive) {
    archive(name, stack, start, parent, isBackward, selfTime, totalTime, operators);
  }
};

struct CallTree {
  std::vector<std::string> texts{""};
  std::vector<Call> calls{};  ///< the outermost by start, each followed by those inside it
  std::vector<Work> work{};   ///< by call, as are the blocks
  std::vector<Block> blocks{};
  std::vector<Module> modules{};  ///< a parent before its children; empty without `nn.Module`s
  std::optional<ThreadId> backwardThread{};

  /// The calls directly inside `call`; for `kNoRow`, the outermost.
  std::vector<Row> childrenOf(Row call) const;
  /// Of a call and all inside it; none for `kNoRow`.
  std::span<const Work> workOf(Row call) const;
  std::span<const Block> blocksOf(Row call) const;

  void serialize(auto& archive) { archive(texts, calls, work, blocks, modules, backwardThread); }
};

/// Of the calls in `step`, or of all. On a GPU, the calls into CUDA count as operators.
CallTree callTreeOf(const RankProfile& rank, std::optional<StepId> step, Convention convention);

/// Fills `tree.modules`.
void addModules(const RankProfile& rank, std::optional<StepId> step, CallTree& tree);

/// The thread that runs backward ops, unless that is the thread of their forward ops.
std::optional<ThreadId> backwardThreadOf(const RankProfile& rank);

inline bool isIn(std::optional<StepId> step, const auto& event) {
  return !step || event.step == *step;
}

}  // namespace rankscope::advisor
