// Where a step's time goes, and what there is to gain.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "rankscope/text.hpp"

namespace rankscope::diagnosis {

enum class BudgetPart : std::uint8_t { Compute, Transfer, Bubble, Wait, Idle };

inline constexpr const char* kUnknownDetail = "unknown";

struct BudgetLine {
  BudgetPart part = BudgetPart::Compute;
  /// As `verdict.json` spells it. A group that has no role goes by its size: "8".
  std::string detail{};
  double usPerStep = 0;  ///< on the mean rank
};

/// By part, and within one the longest first. The lines add up to the step.
using Budget = std::vector<BudgetLine>;

/// Microseconds a step, of all its lines or of one.
double timeIn(const Budget& budget, BudgetPart part, std::string_view detail = {});

/// Of matmuls and attention, whose operations follow from their shapes.
struct FlopUtilisation {
  double ofStep = 0;  ///< their operations over what the chip could do in the whole step
  double whileRunning = 0;
  double teraflops = 0;  ///< a second, on the mean rank, over the whole step
  double peakTeraflops = 0;
};

enum class OpportunityKind : std::uint8_t {
  Dispatch,
  Dataloader,
  Gc,
  Allocator,
  Compile,
  Sync,
  HostCall,
  Microbatches,
  Overlap,
  Placement,
  Kernels,
};

/// A loss that all ranks share.
struct Opportunity {
  OpportunityKind kind = OpportunityKind::Dispatch;
  /// The call of a pause; "gradients" or "parameters" to overlap; the type of slow kernels, or
  /// "loss" or "chain" for kernels to fuse.
  std::string detail{};
  std::vector<std::string> kernelTypes{};  ///< several, if they are to be fused
  /// What a replay saves with this one change and all else as recorded. Gains do not add.
  double gainUsPerStep = 0;
  std::vector<int> ranks{};  ///< where the change takes effect, ascending
  Text summary{};            ///< with the gain
  std::vector<Text> evidence{};
  Text remedy{};
};

/// As `verdict.json` spells them.
std::string_view nameOf(BudgetPart part);
std::string_view nameOf(OpportunityKind kind);

/// For a reader: "Compute".
Text labelOf(BudgetPart part);
/// Of its detail, to stand after its part's: "matmul", "groups of 8".
Text labelOf(const BudgetLine& line);

}  // namespace rankscope::diagnosis
