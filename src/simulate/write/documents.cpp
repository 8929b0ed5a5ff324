// The small JSON files beside a rank's profile.
#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "rankscope/strings.hpp"
#include "simulate/write/write.hpp"
#include "support/json_writer.hpp"

namespace rankscope::simulation {
namespace {

using Json = nlohmann::ordered_json;

Json distributedArguments(const Scenario& scenario, int rank) {
  return {{"tensor_model_parallel_size", scenario.tensor},
          {"pipeline_model_parallel_size", scenario.pipeline},
          {"data_parallel_size", scenario.data},
          {"context_parallel_size", 1},
          {"expert_model_parallel_size", scenario.expert},
          {"sequence_parallel", scenario.sequenceParallel},
          {"rank", rank},
          {"world_size", scenario.ranks()}};
}

Json groupInfo(const Job& job, int rank) {
  const Layout& layout = job.layout();
  Json groups;
  for (int index = 0; index < kRoles; ++index) {
    const auto role = static_cast<Role>(index);
    if (!layout.belongsTo(rank, role)) continue;
    Group group = layout.groupOf(rank, role);
    const auto list = [&](std::string_view name) {
      groups[group.id()] = {{"group_name", name},
                            {"group_rank", group.positionOf(rank)},
                            {"global_ranks", group.members()}};
    };
    const bool serves = role == Role::Expert && job.scenario().servingRoles;
    list(serves ? "ep" : nameOf(role));
    if (!serves) continue;
    group.number += layout.ranks();
    list("mc2");
  }
  return groups;
}

Json mindSporeInfo(const Scenario& scenario, int rank) {
  const Json parameters{{"profiler_level", nameOf(scenario.level)},
                        {"activities", Json::array({"CPU", "NPU"})}};
  return {{"profiler_parameters", parameters},
          {"ms_profiler_info",
           {{"rank_id", std::to_string(rank)}, {"device_id", std::to_string(deviceOf(rank))}}},
          {"jit_level", scenario.graphMode ? "O2" : "O0"},
          {"ms_version", "2.7.0"},
          {"cann_version", "8.3.RC1"}};
}

}  // namespace

std::string profilerInfoJson(const Job& job, int rank) {
  const Scenario& scenario = job.scenario();
  if (scenario.producer == Producer::MindSpore) return mindSporeInfo(scenario, rank).dump(4);
  const bool counts = scenario.counters != Counters::None && scenario.level != Level::Level0;
  const Json schedule{
      {"wait", 0},
      {"active", scenario.steps},
      {"warmup", 1},
      {"repeat", 1},
      {"skip_first", std::max<StepId>(job.stepId(job.firstCapturedStep(rank)) - 1, 0)}};
  const Json common{{"activities", Json::array({"ProfilerActivity.CPU", "ProfilerActivity.NPU"})},
                    {"schedule", scenario.stepMarks ? schedule : Json::object()},
                    {"record_shapes", false},
                    {"profile_memory", false},
                    {"with_stack", scenario.callStacks},
                    {"with_flops", false},
                    {"with_modules", false}};
  Json experimental{{"_profiler_level", nameOf(scenario.level)},
                    {"_aic_metrics", counts ? "ACL_AICORE_PIPE_UTILIZATION" : "ACL_AICORE_NONE"},
                    {"_l2_cache", false},
                    {"_mstx", scenario.mstx},
                    {"_data_simplification", true},
                    {"_export_type", Json::array({lowerCase(nameOf(scenario.format))})},
                    {"_gc_detect_threshold", 0.1}};
  if (scenario.systemCounters)
    experimental.update({{"_sys_io", true}, {"_host_sys", Json::array({"cpu"})}});
  return Json{{"config", {{"common_config", common}, {"experimental_config", experimental}}},
              {"torch_npu_version", "2.7.1"},
              {"cann_version", "8.3.RC1"},
              {"rank_id", std::to_string(rank)}}
      .dump(4);
}

Metadata::Entries metadataOf(const Job& job, int rank) {
  const Json environment{{"ASCEND_GLOBAL_LOG_LEVEL", "3"},
                         {"HCCL_RDMA_TC", ""},
                         {"HCCL_RDMA_SL", ""},
                         {"ACLNN_CACHE_LIMIT", ""},
                         {"HOST_CACHE_CAPACITY", ""},
                         {"ASCEND_ENHANCE_ENABLE", ""},
                         {"PYTORCH_NPU_ALLOC_CONF",
                          job.scenario().expandableSegments ? "expandable_segments:True" : ""},
                         {"ASCEND_LAUNCH_BLOCKING", ""},
                         {"HCCL_ALGO", ""}};
  Metadata::Entries entries{{"ENV_VARIABLES", environment.dump()}};
  if (job.scenario().metadata) {
    // Megatron's training loop adds this key, not the profiler.
    if (job.scenario().workload == Workload::Megatron)
      entries.emplace_back("distributed_args", distributedArguments(job.scenario(), rank).dump());
    entries.emplace_back("parallel_group_info", groupInfo(job, rank).dump());
  }
  return entries;
}

std::string metadataJson(const Metadata::Entries& entries) {
  JsonWriter json;
  json.beginObject();
  for (const auto& [key, value] : entries) json.anyKey(key).value(JsonWriter::Raw{value});
  return json.endObject().text();
}

std::string deviceInfoJson(const Scenario& scenario, const RankInfo& rank) {
  const Json device{{"id", deviceOf(rank.rank)},
                    {"ai_core_num", kCubeCores},
                    {"aiv_num", kVectorCores},
                    {"aic_frequency", std::to_string(scenario.megahertz)},
                    {"aiv_frequency", std::to_string(scenario.megahertz)}};
  return Json{{"hostname", rank.hostName},
              {"hostUid", rank.hostUid},
              {"rank_id", rank.rank},
              {"DeviceInfo", Json::array({device})}}
      .dump();
}

}  // namespace rankscope::simulation
