#include "rankscope/parts.hpp"

#include <array>

namespace rankscope {
namespace {

struct Wording {
  const char* en;
  const char* cn;
};

constexpr Wording kNpuActivity{"profile with ProfilerActivity.NPU",
                               "请在采集时启用 ProfilerActivity.NPU"};
constexpr Wording kLevel1{"profile at ProfilerLevel.Level1 or above",
                          "请使用 ProfilerLevel.Level1 或更高级别采集"};

// These parts are in no summary, so a dump that was recorded with them may still come without.
constexpr Wording kLevel1Timeline{
    "profile at ProfilerLevel.Level1 or above, and keep the database or trace_view.json",
    "请使用 ProfilerLevel.Level1 或更高级别采集，并保留数据库或 trace_view.json"};
constexpr Wording kNpuTimeline{
    "profile with ProfilerActivity.NPU and keep the database or trace_view.json",
    "请启用 ProfilerActivity.NPU 并保留数据库或 trace_view.json"};
constexpr Wording kCpuTimeline{
    "profile with ProfilerActivity.CPU and keep the database or trace_view.json",
    "请启用 ProfilerActivity.CPU 并保留数据库或 trace_view.json"};

struct PartWording {
  Wording name;
  Wording setting;
};

// In the order of `Part`.
constexpr std::array<PartWording, static_cast<std::size_t>(kLastDataPart) + 1> kWordings{{
    {{"step times", "迭代耗时"}, kNpuActivity},
    {{"communication times", "通信耗时"}, kLevel1},
    {{"communication matrix", "通信矩阵"}, kLevel1},
    {{"step marks", "迭代标记"},
     {"profile with a schedule and call prof.step()", "请设置 schedule 并调用 prof.step()"}},
    {{"kernels", "算子"}, kNpuActivity},
    {{"kernel counters", "算子硬件计数器"},
     {"profile at Level1 or above with aic_metrics=AiCMetrics.PipeUtilization",
      "请使用 Level1 或更高级别并设置 aic_metrics=AiCMetrics.PipeUtilization 采集"}},
    {{"communication ops", "通信算子"}, kNpuActivity},
    {{"communication tasks", "通信任务"}, kLevel1Timeline},
    {{"device tasks", "设备任务"}, kNpuTimeline},
    {{"CANN calls", "CANN 调用"}, kLevel1Timeline},
    {{"framework calls", "框架调用"}, kCpuTimeline},
    {{"call stacks", "调用栈"}, {"profile with with_stack=True", "请设置 with_stack=True 采集"}},
    {{"MSTX events", "MSTX 打点"},
     {"profile with mstx=True and mark the code with torch_npu.npu.mstx",
      "请设置 mstx=True 并用 torch_npu.npu.mstx 打点"}},
    {{"AI Core frequency", "AI Core 频率"}, kNpuTimeline},
    {{"garbage collections", "GC 记录"},
     {"profile with gc_detect_threshold set", "请设置 gc_detect_threshold 采集"}},
    {{"device description", "设备信息"},
     {"keep the PROF_* folder, whose device_<n>/info.json.<n> holds it",
      "请保留 PROF_* 目录，其中的 device_<n>/info.json.<n> 含有该信息"}},
    {{"system counters", "系统计数器"},
     {"profile with sys_io=True and host_sys=[HostSystem.CPU], and export a database",
      "请设置 sys_io=True 和 host_sys=[HostSystem.CPU] 采集，并导出数据库"}},
    {{"memory records", "内存记录"},
     {"profile with profile_memory=True", "请设置 profile_memory=True 采集"}},
    {{"input shapes of framework calls", "框架调用的输入形状"},
     {"profile with record_shapes=True", "请设置 record_shapes=True 采集"}},
}};

const PartWording& wordingOf(Part part) {
  return kWordings.at(static_cast<std::size_t>(part));
}

}  // namespace

std::vector<Part> Parts::dataParts() const {
  std::vector<Part> parts;
  for (std::size_t i = 0; i < kWordings.size(); ++i) {
    if (has(static_cast<Part>(i))) parts.push_back(static_cast<Part>(i));
  }
  return parts;
}

Text nameOf(Part part) {
  return {wordingOf(part).name.en, wordingOf(part).name.cn};
}

Text settingFor(Part part) {
  return {wordingOf(part).setting.en, wordingOf(part).setting.cn};
}

}  // namespace rankscope
