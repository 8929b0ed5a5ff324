// Where each rank sits: in the parallel dimensions, in groups, and on a host.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "simulate/scenario.hpp"

namespace rankscope::simulation {

inline constexpr int kDevicesPerHost = 8;

constexpr int hostOf(int rank) {
  return rank / kDevicesPerHost;
}
constexpr int deviceOf(int rank) {
  return rank % kDevicesPerHost;
}
std::string hostName(int host);

/// `Data` and `Gradient` have the same members: one carries the loss, the other the gradients.
enum class Role : std::uint8_t { World, Data, Gradient, Tensor, Pipeline, Embedding, Expert };
inline constexpr int kRoles = 7;

/// As in `parallel_group_info`.
std::string_view nameOf(Role role);

/// Evenly spaced ranks.
struct Group {
  int number = 0;  ///< unique in the job, and below `kRoles` times its ranks
  int first = 0;
  int stride = 1;
  int size = 1;

  int member(int position) const { return first + position * stride; }
  int positionOf(int rank) const { return (rank - first) / stride; }
  std::vector<int> members() const;
  /// `group_name_19`
  std::string id() const;
};

class Layout {
 public:
  explicit Layout(const Scenario& scenario);

  int ranks() const { return tensor_ * pipeline_ * data_; }
  int hosts() const { return hostOf(ranks() - 1) + 1; }
  int shardOf(int rank) const { return rank / tensorStride_ % tensor_; }
  int stageOf(int rank) const { return rank / pipelineStride_ % pipeline_; }
  int replicaOf(int rank) const { return rank / dataStride_ % data_; }
  /// The first rank of a tensor-parallel group reads, on the first and the last stage of a
  /// training job.
  bool readsData(int rank) const { return trains_ && shardOf(rank) == 0 && isOnOuterStage(rank); }

  bool belongsTo(int rank, Role role) const;
  /// `rank` must belong to a group of that role.
  Group groupOf(int rank, Role role) const;
  std::vector<int> ranksOnHost(int host) const;

 private:
  bool isOnOuterStage(int rank) const {
    return stageOf(rank) == 0 || stageOf(rank) == pipeline_ - 1;
  }

  bool trains_;
  int tensor_;
  int pipeline_;
  int data_;
  int expert_;
  int tensorStride_;
  int pipelineStride_;
  int dataStride_;
};

}  // namespace rankscope::simulation
