#include "diagnosis/step_finding.hpp"

#include <algorithm>
#include <set>

#include "rankscope/matching.hpp"

namespace rankscope::diagnosis {
namespace {

/// Fewer ops that repeat may as well be a layer's.
constexpr std::size_t kFewestOps = 3;
/// How often a step may hold its rarest op.
constexpr std::size_t kMostRepeats = 16;
/// Of the ops, each kind weighing the same: those that may break the pattern.
constexpr double kMostMismatches = 0.15;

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
  // However few the microbatches, their transfers are not rare, and two collectives a step are.
  const auto isTransfer = [](const StepOp& op) { return isPointToPoint(op.kind); };
  const bool hasMicrobatches = most > 2 || std::ranges::any_of(ops, isTransfer);
  const std::size_t mostOfRare = std::max<std::size_t>(most / 2, hasMicrobatches ? 2 : 0);
  std::tuple<std::size_t, Token, std::size_t> best{};
  std::size_t run = 0;
  for (std::size_t i = 0; i < 2 * period.size(); ++i) {
    const Token token = period[i % period.size()];
    run = counts[token] <= mostOfRare && !isTransfer(ops[i % period.size()]) ? run + 1 : 0;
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

}  // namespace rankscope::diagnosis
