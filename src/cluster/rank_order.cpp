#include "cluster/rank_order.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace rankscope::cluster {
namespace {

constexpr std::array kAxes{&ParallelIndex::tensor, &ParallelIndex::context, &ParallelIndex::data,
                           &ParallelIndex::pipeline};

int contextSize(const ParallelSizes& sizes) {
  return std::max(sizes.context, 1);
}

bool describeJob(const ParallelSizes& sizes, int lastRank) {
  return lastRank < sizes.product() && (sizes.world == 0 || sizes.world == sizes.product());
}

ParallelIndex indexIn(RankOrder order, int rank, const ParallelSizes& sizes) {
  const auto nextDigit = [&rank](int size) { return std::exchange(rank, rank / size) % size; };
  ParallelIndex index;
  index.tensor = nextDigit(sizes.tensor);
  index.context = nextDigit(contextSize(sizes));
  if (order == RankOrder::TpCpDpPp) index.data = nextDigit(sizes.data);
  index.pipeline = nextDigit(sizes.pipeline);
  if (order == RankOrder::TpCpPpDp) index.data = nextDigit(sizes.data);
  return index;
}

}  // namespace

bool follows(const Topology& topology, RankOrder order) {
  const std::optional<ParallelSizes>& sizes = topology.sizes;
  if (!sizes || !describeJob(*sizes, topology.placements.rbegin()->first)) return false;
  for (const auto& [rank, placement] : topology.placements) {
    const ParallelIndex expected = indexIn(order, rank, *sizes);
    for (const auto axis : kAxes) {
      if (placement.index.*axis && placement.index.*axis != expected.*axis) return false;
    }
  }
  return true;
}

void completeIndexes(Topology& topology) {
  if (!topology.sizes) return;
  for (const RankOrder order : {RankOrder::TpCpDpPp, RankOrder::TpCpPpDp}) {
    if (!follows(topology, order)) continue;
    for (auto& [rank, placement] : topology.placements) {
      const ParallelIndex index = indexIn(order, rank, *topology.sizes);
      for (const auto axis : kAxes) placement.index.*axis = index.*axis;
    }
    return;
  }
}

}  // namespace rankscope::cluster
