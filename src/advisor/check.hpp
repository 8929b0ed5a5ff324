// What a check is, and how it makes itself known:
//
//   const CheckRegistration<Gc> registration({.name = "gc", .wants = Part::GcPauses, ...});
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "advisor/advice.hpp"
#include "advisor/evidence.hpp"
#include "advisor/rank_view.hpp"
#include "rules/rule.hpp"

namespace rankscope::advisor {

/// The events that a check found.
struct Tally {
  std::int64_t count = 0;
  Ns time = 0;
  std::vector<StepId> steps{};  ///< ascending; empty stands for all of the rank's

  void add(StepId step, Ns duration);
  void add(const auto& event) { add(event.step, event.span.length()); }
  Tally& operator+=(const Tally& more);
  void serialize(auto& archive) { archive(count, time, steps); }
};

/// What is wrong on one rank. Times are sums over all its steps.
struct Hit {
  std::string kind{};  ///< the hits of one check merge over ranks only if this is equal
  Text problem{};
  std::vector<Text> remedies{};
  Tally found{};
  Ns examined = 0;  ///< the time of which `found.time` is a part, if there is one
  double stakeNs = 0;
  std::vector<Evidence> evidence{};
  std::vector<std::string> kernelsToTune{};
  /// Besides the check's subject, the losses of which this is a sign.
  std::vector<std::string> signOf{};

  void serialize(auto& archive) {
    archive(kind, problem, remedies, found, examined, stakeNs, evidence, kernelsToTune, signOf);
  }
};

/// A loss that the diagnosis found and priced. Hits that show the same become its evidence.
struct Loss {
  /// Which ranks' hits do.
  enum class Reach : std::uint8_t { OwnRanks, OwnStages, AllRanks };

  std::string subject{};  ///< a cause or a kind of opportunity, as `verdict.json` spells them
  bool isFault = false;
  Reach reach = Reach::OwnRanks;
  bool takesRemedies = true;  ///< of those hits; none would mend a device or a link
  std::vector<int> ranks{};   ///< ascending
  std::vector<StepId> steps{};
  double usPerStep = 0;
  Text title{};  ///< if not the check's
  Text problem{};
  Text remedy{};
  Evidence evidence{};
};

/// Thrown where the dump lacks what a check needs, with the setting that would record it.
class Inapplicable : public Error {
 public:
  using Error::Error;
  /// Says why `rank` lacks it.
  Inapplicable(Part lacking, const RankView& rank);
};

/// The root's view of one check, after every rank was examined.
class JobView {
 public:
  virtual ~JobView() = default;

  virtual const Cluster& cluster() const = 0;
  /// What `Check::summarize` returned, where that was not empty, in rank order.
  virtual std::span<const Message> summaries() const = 0;

  /// A finding of `ranks` together, which ascend; its figures are those of `shownRank`.
  virtual void fire(std::vector<int> ranks, int shownRank, Hit hit) = 0;
  virtual void adopt(Loss loss) = 0;
  /// Takes back that the check ran on those ranks, which ascend.
  virtual void skip(std::span<const int> ranks, const Text& reason) = 0;
  virtual void show(Text summary, Evidence evidence) = 0;
};

/// Constructed once, from its section of the rules if it has one; then used on many threads.
/// All three steps may throw `Inapplicable`.
class Check {
 public:
  virtual ~Check() = default;

  /// On a worker: absent if the rank is clean. It may be called again for the same rank.
  virtual std::optional<Hit> examine(const RankView& /*rank*/) const { return std::nullopt; }

  /// For what one rank cannot tell: a few bytes from each worker, and the root's conclusion.
  virtual Bytes summarize(const RankView& /*rank*/) const { return {}; }
  virtual void conclude(JobView& /*job*/) const {}
};

struct CheckInfo {
  std::string name;
  Dimension dimension = Dimension::Overall;
  Text title{};
  Parts needs{};  ///< a rank that lacks one of these is skipped
  Parts wants{};  ///< all else that it looks at, besides `RankView::kParts`
  bool appliesToMindSpore = true;
  /// The `Loss::subject` that it is the check of. Beside such a loss it has fired, whatever it saw.
  std::string subject{};

  std::function<std::unique_ptr<Check>(const Rule& rules)> create{};
};

void registerCheck(CheckInfo info);
/// By dimension, then name.
std::vector<const CheckInfo*> checksOf(Scope scope);

template <typename T>
struct CheckRegistration {
  explicit CheckRegistration(CheckInfo info) {
    info.create = [name = info.name]([[maybe_unused]] const Rule& rules) -> std::unique_ptr<Check> {
      if constexpr (std::is_constructible_v<T, const Rule&>) {
        return std::make_unique<T>(rules[name]);
      } else {
        return std::make_unique<T>();
      }
    };
    registerCheck(std::move(info));
  }
};

}  // namespace rankscope::advisor
