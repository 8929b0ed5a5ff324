#include "diagnosis/step_finding.hpp"

#include <algorithm>
#include <set>

#include "facts/clocks.hpp"
#include "rankscope/matching.hpp"
#include "rankscope/statistics.hpp"

namespace rankscope::diagnosis {
namespace {

/// Fewer ops that repeat may as well be a layer's.
constexpr std::size_t kFewestOps = 3;
/// How often a step may hold its rarest op.
constexpr std::size_t kMostRepeats = 16;
/// Of the ops, each kind weighing the same: those that may break the pattern.
constexpr double kMostMismatches = 0.15;
/// Of the step: how far apart the members of a group may leave a large op.
constexpr double kTogether = 0.015;

using Token = std::uint64_t;
using Places = std::map<Token, std::vector<std::size_t>>;

bool repeatsAfter(std::size_t period, std::span<const Token> tokens, const Places& places) {
  double mismatches = 0;
  for (const auto& [token, own] : places) {
    const auto end = std::ranges::lower_bound(own, tokens.size() - period);
    const auto wrong = std::count_if(own.begin(), end, [&, token = token](std::size_t place) {
      return tokens[place + period] != token;
    });
    if (wrong > 0)
      mismatches += static_cast<double>(wrong) / static_cast<double>(end - own.begin());
  }
  return mismatches <= kMostMismatches * static_cast<double>(places.size());
}

/// A step ends with its gradients and scalars: the longest run of ops that are rarer than the most
/// frequent, without those at its end that are of the layers' groups, and so open the next step.
/// Returns the place after it within one period.
std::size_t phaseOf(std::span<const Token> period, std::span<const StepOp> ops) {
  std::map<Token, std::size_t> counts;
  std::size_t most = 0;
  for (const Token token : period) most = std::max(most, ++counts[token]);
  // Twice a step is rare, however few the microbatches.
  const std::size_t mostOfRare = std::max(most / 2, std::min<std::size_t>(2, most - 1));
  std::tuple<std::size_t, Token, std::size_t> best{};
  std::size_t run = 0;
  for (std::size_t i = 0; i < 2 * period.size(); ++i) {
    const Token token = period[i % period.size()];
    run = counts[token] <= mostOfRare ? run + 1 : 0;
    if (std::pair(run, token) > std::pair(std::get<0>(best), std::get<1>(best)))
      best = {run, token, (i + 1) % period.size()};
  }
  const auto [length, token, end] = best;
  const auto groupBefore = [&, end = end](std::size_t back) {
    return ops[(end + 2 * period.size() - back) % period.size()].group;
  };
  std::set<std::uint16_t> ofLayers;
  for (std::size_t back = length + 1; back <= period.size(); ++back)
    ofLayers.insert(groupBefore(back));
  for (std::size_t back = 1; back <= length; ++back) {
    if (!ofLayers.contains(groupBefore(back)))
      return (end + period.size() + 1 - back) % period.size();
  }
  return end;
}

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

/// The right shift leaves a constant lag, that of the clocks. Where several do, as with steps of
/// equal length, the clocks are taken to be close. Recorded numbers stand unless the names of the
/// ops or their timing contradict them.
StepId shiftBetween(const Marks& own, const Marks& other, bool areRecorded) {
  const Landmark& middle = std::next(own.begin(), std::ssize(own) / 2)->second;
  const auto nearest = std::ranges::min_element(
      other, {}, [&](const auto& entry) { return std::abs(entry.second.end - middle.end); });
  const StepId byTime = nearest->first - middle.step;
  const auto wander = [&](StepId shift) {
    const std::vector<double> lags = lagsOf(own, other, shift);
    if (lags.size() < 2) return lags.empty() ? 1e18 : 0.0;
    return std::ranges::max(lags) - std::ranges::min(lags);
  };
  const auto isBetter = [&](StepId shift, StepId than) {
    return lagsOf(own, other, shift).size() > 1 && wander(than) > 5 * wander(shift) + kClockSlack;
  };
  if (areRecorded) {
    // Captures that begin apart count their ops apart, so equal names prove nothing against this.
    const std::vector<double> lags = lagsOf(own, other, 0);
    if (!lags.empty() && std::abs(lags.front()) <
                             std::abs(static_cast<double>(nearest->second.end - middle.end)) / 2)
      return 0;
    const auto same = other.find(middle.step);
    const bool namesAgree =
        nearest->second.op == middle.op && (same == other.end() || same->second.op != middle.op);
    const bool isApart = std::abs(nearest->second.end - middle.end) > kWidestSkew;
    return namesAgree || (lags.empty() && !isApart) || isBetter(byTime, 0) ? byTime : 0;
  }
  // Ops that end together in every step are the same, though a step or two may fit another shift
  // by chance, and better.
  const std::vector<double> lags = lagsOf(own, other, byTime);
  const double period = static_cast<double>(own.rbegin()->second.end - own.begin()->second.end) /
                        static_cast<double>(std::max<std::size_t>(own.size() - 1, 1));
  if (std::ranges::all_of(lags, [&](double lag) { return std::abs(lag) < kTogether * period; }))
    return byTime;
  // Hosts' clocks may be many short steps apart, while captures begin within a few.
  StepId best = byTime;
  for (StepId shift = -2; shift <= 2; ++shift) {
    if (isBetter(shift, best)) best = shift;
  }
  return best;
}

/// By group.
std::map<std::uint64_t, std::vector<int>> membersOf(
    const std::map<int, std::vector<Landmark>>& landmarks) {
  std::map<std::uint64_t, std::vector<int>> members;
  for (const auto& [rank, marks] : landmarks) {
    for (const Landmark& mark : marks) {
      std::vector<int>& ranks = members[mark.group];
      if (ranks.empty() || ranks.back() != rank) ranks.push_back(rank);
    }
  }
  return members;
}

}  // namespace

std::vector<Ns> findPeriods(const RankStep& capture) {
  std::vector<Token> tokens;
  Places places;
  for (const StepOp& op : capture.ops) {
    tokens.push_back(nameKey(capture.groups[op.group]) + static_cast<Token>(op.kind));
    places[tokens.back()].push_back(tokens.size() - 1);
  }
  const std::vector<std::size_t>* rarest = nullptr;
  for (const auto& [token, own] : places) {
    if (own.size() > 1 && (rarest == nullptr || own.size() < rarest->size())) rarest = &own;
  }
  if (rarest == nullptr) return {};
  for (std::size_t repeats = 1; repeats < std::min(kMostRepeats, rarest->size()); ++repeats) {
    const std::size_t period = (*rarest)[repeats] - rarest->front();
    if (2 * period > tokens.size() || !repeatsAfter(period, tokens, places)) continue;
    if (period < kFewestOps) break;
    // Counting from the rare op makes up for ops that only some steps have.
    const std::size_t phase = phaseOf(std::span(tokens).first(period), capture.ops);
    const auto fromRare = static_cast<std::ptrdiff_t>(phase - rarest->front());
    std::vector<Ns> bounds;
    if (phase == 0) bounds.push_back(capture.span.start);
    const auto cutBefore = [&](std::ptrdiff_t place) {
      if (place > 0 && place <= std::ssize(tokens))
        bounds.push_back(capture.ops[place - 1].span.end);
    };
    std::ptrdiff_t place = 0;
    for (std::size_t i = 0; i < rarest->size(); i += repeats)
      cutBefore(place = static_cast<std::ptrdiff_t>((*rarest)[i]) + fromRare);
    cutBefore(place + static_cast<std::ptrdiff_t>(period));
    return bounds.size() > 2 && std::ranges::is_sorted(bounds) ? bounds : std::vector<Ns>();
  }
  return {};
}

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
  std::map<std::uint64_t, std::vector<int>> members = membersOf(landmarks);
  const auto marksOf = [&](int rank, std::uint64_t group) {
    Marks marks;
    const std::vector<Landmark>& all = landmarks.at(rank);
    for (auto mark = std::ranges::lower_bound(all, group, {}, &Landmark::group);
         mark != all.end() && mark->group == group; ++mark)
      marks.emplace(mark->step, *mark);
    return marks;
  };
  std::map<int, StepId> shifts;
  for (const auto& entry : landmarks) {
    if (!shifts.emplace(entry.first, 0).second) continue;
    for (std::vector open{entry.first}; !open.empty();) {
      const int rank = open.back();
      open.pop_back();
      for (const Landmark& mark : landmarks.at(rank)) {
        const auto group = members.extract(mark.group);
        const Marks known = group ? marksOf(rank, mark.group) : Marks();
        for (const int other : group ? group.mapped() : std::vector<int>()) {
          if (shifts.contains(other)) continue;
          shifts[other] =
              shifts[rank] + shiftBetween(marksOf(other, mark.group), known, mark.op != 0);
          open.push_back(other);
        }
      }
    }
  }
  std::erase_if(shifts, [](const auto& entry) { return entry.second == 0; });
  return shifts;
}

}  // namespace rankscope::diagnosis
