#include "simulate/layout.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace rankscope::simulation {

std::string hostName(int host) {
  return fmt::format("node-{:03}", host);
}

std::string_view nameOf(Role role) {
  constexpr std::array<std::string_view, kRoles> kNames{"default_group", "dp", "dp_cp", "tp", "pp",
                                                        "embd",          "exp"};
  return kNames.at(static_cast<std::size_t>(role));
}

std::vector<int> Group::members() const {
  std::vector<int> ranks(size);
  for (int position = 0; position < size; ++position) ranks[position] = member(position);
  return ranks;
}

std::string Group::id() const {
  return fmt::format("group_name_{}", number);
}

Layout::Layout(const Scenario& scenario)
    : trains_(scenario.workload != Workload::Decode),
      tensor_(scenario.tensor),
      pipeline_(scenario.pipeline),
      data_(scenario.data),
      expert_(scenario.expert),
      tensorStride_(scenario.dataBeforeTensor ? data_ : 1),
      pipelineStride_(scenario.pipelineBeforeData ? tensor_ : tensor_ * data_),
      dataStride_(scenario.dataBeforeTensor     ? 1
                  : scenario.pipelineBeforeData ? tensor_ * pipeline_
                                                : tensor_) {}

bool Layout::belongsTo(int rank, Role role) const {
  if (role == Role::Embedding) return pipeline_ > 1 && isOnOuterStage(rank);
  return role != Role::Expert || expert_ > 1;
}

Group Layout::groupOf(int rank, Role role) const {
  const auto group = [&](int position, int stride, int size) {
    const int first = rank - position * stride;
    return Group{static_cast<int>(role) * ranks() + first, first, stride, size};
  };
  switch (role) {
    case Role::Data:
    case Role::Gradient:
      return group(replicaOf(rank), dataStride_, data_);
    case Role::Tensor:
      return group(shardOf(rank), tensorStride_, tensor_);
    case Role::Pipeline:
      return group(stageOf(rank), pipelineStride_, pipeline_);
    case Role::Embedding:
      return group(stageOf(rank) == 0 ? 0 : 1, pipelineStride_ * (pipeline_ - 1), 2);
    case Role::Expert:
      return group(replicaOf(rank) % expert_, dataStride_, expert_);
    case Role::World:
      break;
  }
  return group(rank, 1, ranks());
}

std::vector<int> Layout::ranksOnHost(int host) const {
  const int first = host * kDevicesPerHost;
  return Group{.first = first, .size = std::min(kDevicesPerHost, ranks() - first)}.members();
}

}  // namespace rankscope::simulation
