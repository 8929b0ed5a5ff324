// Who a rank is, and what its job recorded about itself.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rankscope/parts.hpp"

namespace rankscope {

using StepId = std::int64_t;
/// The step of a capture without step marks, and of an event outside every step.
inline constexpr StepId kNoStep = -1;

using DeviceId = std::int32_t;
inline constexpr DeviceId kNoDevice = -1;

/// `Gpu` is a PyTorch or Nsight Systems trace of a GPU job, read only as a baseline.
enum class Producer : std::uint8_t { PyTorch, MindSpore, Msprof, MsMonitor, Gpu };
enum class DumpFormat : std::uint8_t { Db, Text };
enum class Level : std::uint8_t { Unknown, Level0, Level1, Level2 };

std::string_view nameOf(Producer producer);
std::string_view nameOf(DumpFormat format);
std::string_view nameOf(Level level);

/// Small enough for the root to hold for every rank.
struct RankInfo {
  int rank = 0;
  Producer producer = Producer::PyTorch;
  DumpFormat format = DumpFormat::Db;
  Level level = Level::Unknown;
  std::string path{};               ///< the dump's folder, absolute, on the node that read it
  std::string database{};           ///< its profiler database; empty if it has none
  std::string hostUid{};            ///< as recorded; empty if not
  std::string hostName{};           ///< as recorded; empty if not. `Topology::hosts` knows more.
  std::vector<DeviceId> devices{};  ///< ascending; empty if unknown
  std::vector<StepId> steps{};      ///< ascending; empty without step marks
  std::string cannVersion{};
  std::string frameworkVersion{};
  Parts present{};  ///< of the parts asked for, those that hold at least one row
  /// What the folder's name begins with: the host's name, unless the job has set another.
  std::string worker{};

  void serialize(auto& archive) {
    archive(rank, producer, format, level, path, database, hostUid, hostName, devices, steps,
            cannVersion, frameworkVersion, present, worker);
  }
};

/// An entry of `parallel_group_info`.
struct GroupInfo {
  std::string id{};    ///< `group_name_19`
  std::string hash{};  ///< `groupHash(id)`, by which summaries name the group
  std::string role{};  ///< `dp`, `tp`, `pp`, `exp`, `ep`, ... or empty
  std::optional<int> ownPosition{};
  std::vector<int> ranks{};  ///< element i is the global rank of local rank i; not always sorted
};

/// Whether groups of that role exchange tokens between experts: Megatron's `exp`, and the `ep` and
/// `mc2` of vLLM-Ascend and others.
bool isExpertRole(std::string_view role);

/// `distributed_args`. A size that was not recorded as a positive integer is 0.
struct ParallelSizes {
  int tensor = 0;
  int pipeline = 0;
  int data = 0;
  int context = 0;
  int expert = 0;
  int world = 0;
  std::string json{};  ///< the whole object as recorded, without its `rank`

  /// The ranks that tensor, context, data and pipeline make. An unrecorded `context` counts as 1.
  double product() const { return 1.0 * tensor * (context > 0 ? context : 1) * data * pipeline; }

  bool operator==(const ParallelSizes&) const = default;
  void serialize(auto& archive) { archive(tensor, pipeline, data, context, expert, world, json); }
};

/// From `profiler_metadata.json`, or from the profiler database where that file lacks a key.
struct Metadata {
  using Entries = std::vector<std::pair<std::string, std::string>>;

  std::vector<GroupInfo> groups{};  ///< the rank's own groups, used or not
  std::optional<ParallelSizes> parallel{};
  Entries environment{};  ///< `ENV_VARIABLES`; an empty value means unset
  Entries other{};        ///< every other key, such as `pp_info`, with its value as JSON text

  const GroupInfo* groupByHash(std::string_view hash) const;
  /// The first group of that role.
  const GroupInfo* groupByRole(std::string_view role) const;
};

}  // namespace rankscope
