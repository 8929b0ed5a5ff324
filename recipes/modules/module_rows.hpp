// Device time by module and op: the rows that three recipes are made from.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "rankscope/columns.hpp"
#include "recipes/modules/device_work.hpp"
#include "recipes/shared/shortfall.hpp"

namespace rankscope::recipes {

/// What `moduleRows` reads.
inline constexpr Parts kModuleNeeds = Part::Marks | Part::Kernels | Part::FrameworkCalls;
inline constexpr Parts kModuleWants = Part::CommOps | Part::Tasks;

/// The ops at one position in those runs of a module that have the same sequence of ops, as far as
/// they ran the same kernels.
struct ModuleRow {
  std::string parent{};
  std::string module{};  ///< `Linear`, `[Backward]Linear`, or `Linear_1` for a second sequence
  std::string_view op{};
  std::string kernels{};     ///< joined by `, `
  double duration = 0;       ///< of all their device work, in ns
  std::vector<Row> calls{};  ///< in `frameworkCalls`

  double meanDuration() const { return duration / static_cast<double>(calls.size()); }
};

enum class Passes : std::uint8_t { Forward, ForwardAndBackward };

/// By their first op's start. Ops outside every module are left out.
std::vector<ModuleRow> moduleRows(const RankProfile& rank, const WorkByOp& work, Passes passes);

/// The columns of a row, from `parent` to the number of calls, under the names given.
Columns moduleColumns(const std::array<const char*, 7>& names);

/// For a rank that gives no rows.
Shortfall noModules();

}  // namespace rankscope::recipes
