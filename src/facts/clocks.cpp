#include "facts/clocks.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <set>

#include "model/disjoint_sets.hpp"
#include "model/order_statistics.hpp"
#include "rankscope/statistics.hpp"

namespace rankscope {

ClockDifference clockDifference(std::span<const OpSpans> ops) {
  constexpr double kTypicalSkew = 500'000;
  std::vector<double> lengths;
  Ns least = std::numeric_limits<Ns>::min();
  Ns most = std::numeric_limits<Ns>::max();
  for (const auto& [a, b] : ops) {
    lengths.push_back(static_cast<double>(std::min(a.length(), b.length())));
    least = std::max(least, b.start - a.end);
    most = std::min(most, b.end - a.start);
  }
  // The ends of short transfers agree best.
  const double typicalLength = median(lengths);
  std::vector<double> differences;
  for (std::size_t i = 0; i < ops.size(); ++i) {
    if (lengths[i] <= typicalLength)
      differences.push_back(static_cast<double>(ops[i].second.end - ops[i].first.end));
  }
  Ns offset = std::llround(median(differences));
  const auto count = static_cast<double>(differences.size());
  double error = (robustDeviation(differences) + std::min(typicalLength, kTypicalSkew) / count) /
                 std::sqrt(count);
  if (least <= most) {
    offset = std::clamp(offset, least, most);
    error = std::min(error, static_cast<double>(most - least));
  }
  return {offset, error};
}

void ClockSolver::addMeetings(int first, int second, std::span<const OpSpans> ops) {
  if (ops.empty()) return;
  const auto [offset, error] = clockDifference(ops);
  edges_.push_back({first, second, offset, error});
}

std::vector<ClockSolver::Clock> ClockSolver::solve() const {
  std::set<int> disproved;
  for (const Edge& edge : edges_) {
    if (hosts_[edge.first] == hosts_[edge.second] &&
        std::abs(edge.offset) > kWidestSkew + 3 * edge.error) {
      disproved.insert(hosts_[edge.first]);
    }
  }
  std::vector<Edge> edges = edges_;
  std::map<int, int> firstOfHost;
  for (int rank = 0; rank < std::ssize(hosts_); ++rank) {
    const int first = firstOfHost.emplace(hosts_[rank], rank).first->second;
    if (first != rank && !disproved.contains(hosts_[rank])) edges.push_back({first, rank, 0, -1});
  }

  // The spanning forest of the most precise edges.
  std::stable_sort(edges.begin(), edges.end(),
                   [](const Edge& a, const Edge& b) { return a.error < b.error; });
  DisjointSets joined;
  std::vector<std::vector<std::pair<int, Ns>>> neighbours(hosts_.size());
  for (const Edge& edge : edges) {
    if (joined.find(edge.first) == joined.find(edge.second)) continue;
    joined.join(edge.first, edge.second);
    neighbours[edge.first].emplace_back(edge.second, edge.offset);
    neighbours[edge.second].emplace_back(edge.first, -edge.offset);
  }

  std::vector<Clock> clocks(hosts_.size(), {0, -1});
  for (int anchor = 0; anchor < std::ssize(hosts_); ++anchor) {
    if (clocks[anchor].anchor >= 0) continue;
    clocks[anchor].anchor = anchor;
    for (std::vector<int> open{anchor}; !open.empty();) {
      const int rank = open.back();
      open.pop_back();
      for (const auto& [next, offset] : neighbours[rank]) {
        if (clocks[next].anchor >= 0) continue;
        clocks[next] = {clocks[rank].offset + offset, anchor};
        open.push_back(next);
      }
    }
  }
  return clocks;
}

}  // namespace rankscope
