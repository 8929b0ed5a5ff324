#include "diagnosis/step_alignment.hpp"

#include <algorithm>
#include <queue>
#include <set>

#include "diagnosis/step_finding.hpp"
#include "facts/clocks.hpp"
#include "rankscope/matching.hpp"

namespace rankscope::diagnosis {
namespace {

/// Of the step: how far apart the members of a group may leave a large op.
constexpr double kTogether = 0.015;

using Marks = std::map<StepId, Landmark>;

/// The differences of the ends of `own` from those of `other`, with `shift` added to its steps.
std::vector<double> lagsOf(const Marks& own, const Marks& other, StepId shift) {
  std::vector<double> lags;
  for (const auto& [step, mark] : own) {
    if (const auto same = other.find(step + shift); same != other.end())
      lags.push_back(static_cast<double>(mark.end - same->second.end));
  }
  return lags;
}

/// Two ranks' marks of one group.
struct MarkPair {
  Marks own;
  Marks other;

  const Landmark& middle() const { return std::next(own.begin(), std::ssize(own) / 2)->second; }
  const Landmark& nearest() const {
    const auto distance = [&](const auto& entry) {
      return std::abs(entry.second.end - middle().end);
    };
    return std::ranges::min_element(other, {}, distance)->second;
  }
  /// The shift that is right if their clocks are close.
  StepId byTime() const { return nearest().step - middle().step; }
};

/// The right shift leaves a constant lag, that of the clocks. The group whose members leave its op
/// most nearly together shows that best.
bool fitsBetter(StepId shift, StepId than, std::span<const MarkPair> pairs) {
  constexpr double kNoFit = 1e18;
  const auto wanderOf = [&](StepId tried, double ofOneStep) {
    double least = kNoFit;
    for (const MarkPair& pair : pairs) {
      const std::vector<double> lags = lagsOf(pair.own, pair.other, tried);
      if (lags.empty()) continue;
      least = std::min(
          least, lags.size() == 1 ? ofOneStep : std::ranges::max(lags) - std::ranges::min(lags));
    }
    return least;
  };
  return wanderOf(than, 0) > 5 * wanderOf(shift, kNoFit) + kClockSlack;
}

/// Recorded numbers stand unless the names of the ops or their timing contradict them.
StepId shiftOfRecorded(const MarkPair& pair) {
  const Landmark& middle = pair.middle();
  const Landmark& nearest = pair.nearest();
  const auto distance = static_cast<double>(std::abs(nearest.end - middle.end));
  // Captures that begin apart count their ops apart, so equal names prove nothing against this.
  const std::vector<double> lags = lagsOf(pair.own, pair.other, 0);
  if (!lags.empty() && std::abs(lags.front()) < distance / 2) return 0;
  const auto same = pair.other.find(middle.step);
  const bool namesAgree =
      nearest.op == middle.op && (same == pair.other.end() || same->second.op != middle.op);
  const bool isContradicted = namesAgree || (lags.empty() && distance <= kWidestSkew) ||
                              fitsBetter(pair.byTime(), 0, {&pair, 1});
  return isContradicted ? pair.byTime() : 0;
}

/// Ops that end together in every period are the same, though a period or two may fit another shift
/// by chance, and better.
bool endTogether(const MarkPair& pair) {
  const Marks& own = pair.own;
  const double period = static_cast<double>(own.rbegin()->second.end - own.begin()->second.end) /
                        static_cast<double>(std::max<std::size_t>(own.size() - 1, 1));
  return std::ranges::all_of(lagsOf(own, pair.other, pair.byTime()),
                             [&](double lag) { return std::abs(lag) < kTogether * period; });
}

/// Hosts' clocks may be many short steps apart, while captures begin within a few. Where several
/// shifts fit, as with steps of equal length, the clocks are taken to be close.
StepId shiftAcrossClocks(std::span<const MarkPair> pairs) {
  if (const auto close = std::ranges::find_if(pairs, endTogether); close != pairs.end())
    return close->byTime();
  StepId best = pairs.front().byTime();
  for (StepId shift = -2; shift <= 2; ++shift) {
    if (fitsBetter(shift, best, pairs)) best = shift;
  }
  return best;
}

/// Spreads shifts from rank to rank through their groups: first wherever that is certain, so that
/// ranks on one clock agree, and only then from one clock to another.
class StepAligner {
 public:
  explicit StepAligner(const std::map<int, std::vector<Landmark>>& landmarks)
      : landmarks_(landmarks) {
    for (const auto& [rank, marks] : landmarks) {
      for (const Landmark& mark : marks) {
        std::vector<int>& ranks = unvisited_[mark.group];
        if (ranks.empty() || ranks.back() != rank) ranks.push_back(rank);
      }
    }
  }

  std::map<int, StepId> shifts() && {
    for (const auto& entry : landmarks_) {
      if (!shifts_.contains(entry.first)) spread(entry.first, 0);
      for (int previous = entry.first; !uncertain_.empty(); uncertain_.pop()) {
        auto [known, rank] = uncertain_.front();
        if (shifts_.contains(rank)) continue;
        // A host's ranks come one after another.
        if (std::ranges::any_of(sharedBy(rank, previous), endTogether)) known = previous;
        spread(rank, shifts_.at(known) + shiftAcrossClocks(sharedBy(rank, known)));
        previous = rank;
      }
    }
    std::erase_if(shifts_, [](const auto& entry) { return entry.second == 0; });
    return std::move(shifts_);
  }

 private:
  Marks marksOf(int rank, std::uint64_t group) const {
    Marks marks;
    const std::vector<Landmark>& all = landmarks_.at(rank);
    for (auto mark = std::ranges::lower_bound(all, group, {}, &Landmark::group);
         mark != all.end() && mark->group == group; ++mark)
      marks.emplace(mark->step, *mark);
    return marks;
  }

  std::vector<MarkPair> sharedBy(int rank, int other) const {
    std::set<std::uint64_t> groups;
    for (const Landmark& mark : landmarks_.at(rank)) groups.insert(mark.group);
    std::vector<MarkPair> pairs;
    for (const std::uint64_t group : groups) {
      if (Marks marks = marksOf(other, group); !marks.empty())
        pairs.push_back({marksOf(rank, group), std::move(marks)});
    }
    return pairs;
  }

  void spread(int first, StepId shift) {
    shifts_[first] = shift;
    for (std::vector open{first}; !open.empty();) {
      const int known = open.back();
      open.pop_back();
      for (const Landmark& mark : landmarks_.at(known)) {
        if (const auto group = unvisited_.extract(mark.group))
          spreadIn(mark, group.mapped(), known, open);
      }
    }
  }

  void spreadIn(const Landmark& mark, std::span<const int> members, int known,
                std::vector<int>& open) {
    const bool areRecorded = mark.op != 0;
    MarkPair pair{{}, marksOf(known, mark.group)};
    for (const int rank : members) {
      if (shifts_.contains(rank)) continue;
      pair.own = marksOf(rank, mark.group);
      if (areRecorded || endTogether(pair)) {
        shifts_[rank] = shifts_.at(known) + (areRecorded ? shiftOfRecorded(pair) : pair.byTime());
        open.push_back(rank);
      } else {
        uncertain_.emplace(known, rank);
      }
    }
  }

  const std::map<int, std::vector<Landmark>>& landmarks_;
  std::map<std::uint64_t, std::vector<int>> unvisited_;  ///< the members of groups
  std::queue<std::pair<int, int>> uncertain_;            ///< a rank with a shift, and one without
  std::map<int, StepId> shifts_;
};

}  // namespace

std::vector<Landmark> landmarksOf(const RankSteps& steps) {
  std::map<std::pair<std::uint64_t, StepId>, Landmark> last;
  for (const auto& [id, step] : steps) {
    const std::vector<Ns> bounds = id == kNoStep ? findPeriods(step) : std::vector<Ns>();
    if (id == kNoStep && (steps.size() > 1 || bounds.empty())) continue;
    std::set<std::pair<std::uint16_t, StepId>> seen;
    for (auto op = step.ops.rbegin(); op != step.ops.rend(); ++op) {
      const auto later = std::ranges::upper_bound(bounds, op->span.start);
      const bool isOutside = id == kNoStep && (later == bounds.begin() || later == bounds.end());
      const StepId own = id == kNoStep ? later - bounds.begin() - 1 : id;
      if (isOutside || isPointToPoint(op->kind) || !endsTogether(op->kind) ||
          !seen.emplace(op->group, own).second) {
        continue;
      }
      const std::uint64_t group = nameKey(step.groups[op->group]);
      last[{group, own}] = {group, id == kNoStep ? 0 : op->name, own, op->span.end};
    }
  }
  std::vector<Landmark> landmarks;
  landmarks.reserve(last.size());
  for (const auto& entry : last) landmarks.push_back(entry.second);
  return landmarks;
}

std::map<int, StepId> alignSteps(const std::map<int, std::vector<Landmark>>& landmarks) {
  return StepAligner(landmarks).shifts();
}

}  // namespace rankscope::diagnosis
