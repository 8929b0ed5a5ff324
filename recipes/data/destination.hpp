// Where the data recipes put what they make of a rank: below the results folder, at the place that
// the rank's own files have below the input folder, or with --in_place among those files.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "rankscope/analysis.hpp"
#include "rankscope/table_files.hpp"

namespace rankscope::recipes {

OptionSpec inPlaceOption();

/// The folder in the dump that is this rank's alone: its `ASCEND_PROFILER_OUTPUT`, or else a new
/// `rank_<n>`, since msprof and msMonitor keep several ranks in one folder.
std::filesystem::path ownFolder(const RankInfo& rank);

class Destination {
 public:
  explicit Destination(const Settings& settings);

  bool isInPlace() const { return isInPlace_; }
  /// The name below the results folder for `file`, a path in the dump of `rank`. Where the results
  /// lie among the dumps, a database ends in `.copy.db`: MindStudio Insight takes every file with
  /// the profiler's own name for a rank.
  std::string mirrored(std::string_view recipeFolder, const std::filesystem::path& file,
                       int rank) const;
  /// Writes `rows` as `file` or as its mirror. A file that a dump already has is kept, and the
  /// result is then false.
  bool writeCsv(const Batches& rows, std::string_view recipeFolder,
                const std::filesystem::path& file, int rank, Emitter& out) const;
  /// Completes "written ...".
  Text describe(std::string_view recipeFolder) const;

 private:
  std::filesystem::path input_;  ///< the folder that holds all inputs
  bool isInPlace_;
  bool isAmongDumps_;
};

}  // namespace rankscope::recipes
