// What the advisor is asked, and what it answers.
//
//   settings.options = withEnvironment(settings.options);
//   ... run `analysisFor(scope)`, or list it in `AnalysisInfo::after` ...
//   const Report& report = reportOf(cluster.finding(analysisFor(scope)));
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "rankscope/analysis.hpp"

namespace rankscope::advisor {

enum class Scope : std::uint8_t { All, Computation, Schedule };

/// The name of the registered analysis that runs the checks of `scope`.
constexpr const char* analysisFor(Scope scope) {
  if (scope == Scope::All) return "advisor";
  return scope == Scope::Computation ? "advisor_computation" : "advisor_schedule";
}

/// `cann_version`, `torch_version` and `rules`. A version left out is the one the dump records.
const std::vector<OptionSpec>& checkOptions();

/// `options` with what only the root can see: its environment variables and the rule files that
/// they and `--rules` name. Throws `UsageError` for a value or file that is wrong.
Options withEnvironment(Options options);

/// In the order in which a report shows them.
enum class Dimension : std::uint8_t {
  Overall,
  Memory,
  Communication,
  Computation,
  Schedule,
  Dataloader
};
Text nameOf(Dimension dimension);

enum class Priority : std::uint8_t { High, Medium, Low };
Text nameOf(Priority priority);

/// Rows under the sheet name and headings that msprof-analyze gives them.
struct Evidence {
  Text sheet{};  ///< may be longer than a workbook allows, and repeats among findings of one check
  Table rows{};
  std::optional<Table> chineseRows{};  ///< where the cells hold words

  const Table& in(Language language) const {
    return language == Language::Chinese && chineseRows ? *chineseRows : rows;
  }
  void serialize(auto& archive) { archive(sheet, rows, chineseRows); }
};

/// One finding. Its figures and evidence are those of `shownRank`, which is typical of `ranks`.
struct Advice {
  std::string check{};  ///< `CheckStatus::name`
  Dimension dimension = Dimension::Overall;
  Text title{};    ///< the category of the `problems` sheet
  Text problem{};  ///< whole sentences, as are the remedies
  std::vector<Text> remedies{};

  std::vector<int> ranks{};     ///< ascending
  std::vector<StepId> steps{};  ///< ascending; empty without step marks
  std::optional<int> shownRank{};
  std::vector<int> stages{};  ///< the pipeline stages of `ranks`; empty without a pipeline
  Text distinction{};         ///< how `ranks` differ from their peers; empty if they do not

  std::int64_t count = 0;  ///< of the kernels, calls, ops or variables found
  double flaggedUs = 0;    ///< their time, over all steps
  double totalUs = 0;      ///< the time of all that was examined, of which that is a part
  double stakeUs = 0;      ///< per step: the estimate of what the remedy could save
  double stakeShare = 0;   ///< the same, as a part of the step: 0 to 1
  Priority priority = Priority::Low;

  std::vector<Evidence> evidence{};

  bool isReplayed = false;  ///< the stake is the diagnosis's price, and no estimate of a check
  bool isMinor = false;     ///< too little is at stake for more than a mention
  std::vector<std::string> witnesses{};  ///< the other checks that saw the same loss
  std::vector<Text> observations{};      ///< what they saw
};

/// `Partial`: it found nothing on the ranks where it ran, and was skipped on others.
enum class CheckState : std::uint8_t { Fired, Clean, Partial, Skipped };
Text nameOf(CheckState state);

/// Why a check did not run on some ranks.
struct Skip {
  std::vector<int> ranks{};
  Text reason{};  ///< lower case, no full stop
  Text remedy{};  ///< the same: the profiler setting that would enable it; may be empty
};

struct CheckStatus {
  std::string name{};  ///< `block_dim`: stable, and the check's key in the rules
  Dimension dimension = Dimension::Overall;
  Text title{};
  CheckState state = CheckState::Skipped;  ///< skipped only if it ran on no rank
  std::vector<int> firedRanks{};
  std::vector<int> cleanRanks{};
  std::vector<Skip> skips{};
};

/// The check that only shows where the step goes.
inline constexpr const char* kBreakdown = "time_breakdown";

/// What is reported whether or not anything is wrong.
struct Overview {
  std::string check{};  ///< `time_breakdown`, `slow_rank` or `slow_link`
  Text summary{};
  Evidence evidence{};
};

struct Report {
  std::vector<Overview> overviews{};
  std::vector<Advice> findings{};     ///< most time at stake first
  std::vector<CheckStatus> checks{};  ///< every check of the scope, by dimension
  /// For `tune_ops_name` in the AOE tuning file; empty if there is nothing to tune.
  std::vector<std::string> kernelsToTune{};

  /// How many checks that can fire ran on some rank.
  std::size_t checksRun() const;
};

/// Throws `Error` if the analysis could not run.
const Report& reportOf(const Finding& finding);

}  // namespace rankscope::advisor
