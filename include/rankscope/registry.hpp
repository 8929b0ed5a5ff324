// How an analysis makes itself known:
//
//   const Registration<HcclSum> registration({.name = "hccl_sum", .needs = Part::CommOps, ...});
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <type_traits>
#include <vector>

#include "rankscope/analysis.hpp"

namespace rankscope {

struct AnalysisInfo {
  std::string name;
  /// The heading that a recipe is listed under. An analysis without one is not a `-m` value.
  std::string category{};
  std::string summary{};  ///< one line

  Parts needs{};  ///< a rank that lacks one of these is skipped, with a warning
  Parts wants{};  ///< read where the rank has them
  std::vector<OptionSpec> options{};

  /// What it may write. A run removes those of an earlier run that it does not write again. A
  /// name that ends in `*` stands for all that begin like it.
  std::vector<Schema> tables{};
  std::vector<std::string> files{};

  /// Analyses that run in the same pass and finish first. Their own results are written only if
  /// they were selected too.
  std::vector<std::string> after{};
  std::vector<std::string> readsTables{};  ///< of those analyses, kept in memory for this one
  std::vector<std::string> alsoWrites{};   ///< analyses that are selected whenever this one is

  /// It is sent more under one key than it wants in memory, and reads `Gathered::inbox`.
  bool streamsMessages = false;
  /// A file that a revisit cannot read is then a warning, and leaves the exit status alone.
  bool revisitsOnlyToIllustrate = false;

  /// May throw `UsageError`; the root calls it before anything is read.
  std::function<std::unique_ptr<Analysis>(const Settings&)> create{};
};

/// Throws `Error` if the name is taken.
void registerAnalysis(AnalysisInfo info);

/// Registers `T`, which is constructed from `Settings` if it can be.
template <typename T>
struct Registration {
  explicit Registration(AnalysisInfo info) {
    info.create = []([[maybe_unused]] const Settings& settings) -> std::unique_ptr<Analysis> {
      if constexpr (std::is_constructible_v<T, const Settings&>) {
        return std::make_unique<T>(settings);
      } else {
        return std::make_unique<T>();
      }
    };
    registerAnalysis(std::move(info));
  }
};

}  // namespace rankscope
