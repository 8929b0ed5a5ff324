#include "report/headings.hpp"

#include <algorithm>
#include <locale>
#include <map>
#include <vector>

#include "rankscope/strings.hpp"

namespace rankscope::report {
namespace {

struct Entry {
  std::string_view key;
  const char* en;
  const char* cn;
  const char* unit = "";  ///< where the name gives none
};

const std::vector<Entry> kHeadings{
    {"abnormal duration", "Time above the usual", "异常耗时"},
    {"affinity api", "Fused API", "亲和 API"},
    {"ai core frequency decreased ratio", "Share of the clock lost", "降频比例"},
    {"at stake", "At stake", "可节省"},
    {"average frequency", "Mean clock", "平均频率", "MHz"},
    {"bandwidth", "Bandwidth", "带宽"},
    {"block dim", "Cores used", "使用的核数"},
    {"busiest pipe", "Busiest pipe", "最忙的流水"},
    {"busy", "Busy", "占用率"},
    {"calls", "Calls", "调用次数"},
    {"code stacks", "Call stack", "调用栈"},
    {"communication", "Communication", "通信"},
    {"communication group", "Group", "通信域"},
    {"compute", "Computation", "计算"},
    {"count", "Count", "次数"},
    {"counts", "Count", "次数"},
    {"data types", "Data types", "数据类型"},
    {"description", "Description", "说明"},
    {"detail", "Detail", "细项"},
    {"duration", "Duration", "耗时"},
    {"duration ratio", "Share", "占比"},
    {"end index", "Last kernel", "结束序号"},
    {"environment", "Variable", "环境变量"},
    {"evidence", "Evidence", "依据"},
    {"execution time", "Kernel time", "执行耗时"},
    {"free", "Idle", "空闲"},
    {"fusion pattern", "Pattern", "融合模式"},
    {"fusion structure", "Structure", "融合结构"},
    {"graph name", "Graph", "图名称"},
    {"host bound", "Host-bound", "主机侧瓶颈"},
    {"income", "Possible gain", "预计收益", "us"},
    {"input data types", "Input types", "输入数据类型"},
    {"input dtype", "Input types", "输入数据类型"},
    {"input format", "Input formats", "输入格式"},
    {"input formats", "Input formats", "输入格式"},
    {"input shape", "Input shapes", "输入 shape"},
    {"input shapes", "Input shapes", "输入 shape"},
    {"issue id", "Number", "编号"},
    {"issues", "Problem", "问题"},
    {"kernels", "Kernels", "算子序列"},
    {"mac ratio", "Cube pipe's share", "Cube 流水占比"},
    {"max frequency", "Highest clock", "最高频率", "MHz"},
    {"min frequency", "Lowest clock", "最低频率", "MHz"},
    {"mix block dim", "Cores of the other kind", "从加速器核数"},
    {"mte bound", "Memory-bound", "搬运瓶颈"},
    {"mte time", "Time moving data", "搬运耗时"},
    {"mte1 ratio", "MTE1's share", "MTE1 流水占比"},
    {"mte2 ratio", "MTE2's share", "MTE2 流水占比"},
    {"mte3 ratio", "MTE3's share", "MTE3 流水占比"},
    {"occurrences", "Count", "出现次数"},
    {"op name", "Name", "名称"},
    {"op type", "Type", "算子类型"},
    {"operator name", "Name", "名称"},
    {"output data types", "Output types", "输出数据类型"},
    {"output dtype", "Output types", "输出数据类型"},
    {"output format", "Output formats", "输出格式"},
    {"output formats", "Output formats", "输出格式"},
    {"output shape", "Output shapes", "输出 shape"},
    {"output shapes", "Output shapes", "输出 shape"},
    {"part", "Part", "类别"},
    {"performance index", "Part of the step", "耗时项"},
    {"rank id", "Rank", "rank 号"},
    {"rdma bandwidth", "RDMA bandwidth", "RDMA 带宽", "GB/s"},
    {"rdma size", "RDMA size", "RDMA 传输量"},
    {"rdma time", "RDMA time", "RDMA 耗时"},
    {"rdma total count", "RDMA operations", "RDMA 算子数"},
    {"rdma transmit size", "RDMA size", "RDMA 传输量"},
    {"rdma transmit time", "RDMA time", "RDMA 耗时"},
    {"scalar ratio", "Scalar pipe's share", "Scalar 流水占比"},
    {"sdma bandwidth", "SDMA bandwidth", "SDMA 带宽", "GB/s"},
    {"sdma size", "SDMA size", "SDMA 传输量"},
    {"sdma time", "SDMA time", "SDMA 耗时"},
    {"sdma total count", "SDMA operations", "SDMA 算子数"},
    {"small rdma count", "Small ones over RDMA", "RDMA 小包数"},
    {"small rdma duration", "Their time over RDMA", "RDMA 小包耗时"},
    {"small rdma ratio", "Their share over RDMA", "RDMA 小包占比"},
    {"small sdma count", "Small ones over SDMA", "SDMA 小包数"},
    {"small sdma duration", "Their time over SDMA", "SDMA 小包耗时"},
    {"small sdma ratio", "Their share over SDMA", "SDMA 小包占比"},
    {"stack called counts", "Calls", "调用次数"},
    {"stack info", "Call stack", "调用栈"},
    {"start index", "First kernel", "起始序号"},
    {"step", "Step", "迭代"},
    {"step id", "Step", "迭代"},
    {"suggestion", "What to do", "建议"},
    {"task duration", "Duration", "耗时", "us"},
    {"task type", "Core", "计算单元"},
    {"timestamp", "Start", "开始时间", "us"},
    {"total duration", "Total time", "总耗时"},
    {"total size", "Total size", "总大小"},
    {"total time", "Total time", "总耗时", "us"},
    {"type", "Type", "类型"},
    {"value", "Value", "值"},
    {"vec ratio", "Vector pipe's share", "Vector 流水占比"},
};

const std::map<std::string_view, std::string_view> kChineseTitles{
    {"Conjectured Gc", "疑似垃圾回收"},
    {"ConjecturedGcAnalysis", "疑似垃圾回收"},
    {"Memory Operator Issues", "内存操作"},
    {"Slow Dataloader Issues", "数据加载慢"},
    {"SyncBatchNorm Issues", "SyncBatchNorm 同步"},
    {"Synchronize Stream Issues", "流同步"},
    {"fusion issues", "融合问题"},
};

}  // namespace

std::optional<Heading> headingOf(std::string_view column) {
  const std::size_t bracket = column.ends_with(')') ? column.rfind('(') : std::string_view::npos;
  std::string key = lowerCase(trimmed(column.substr(0, bracket)));
  std::ranges::replace(key, '_', ' ');
  const auto entry = std::ranges::find(kHeadings, key, &Entry::key);
  if (entry == kHeadings.end()) return std::nullopt;
  std::string unit = entry->unit;
  if (bracket != std::string_view::npos)
    unit = column.substr(bracket + 1, column.size() - bracket - 2);
  return Heading{{entry->en, entry->cn}, unit == "mb" ? "MB" : unit};
}

Text titleOf(const Text& stored) {
  Text title = stored;
  if (!title.en.empty()) title.en[0] = std::toupper(title.en[0], std::locale::classic());
  const auto found = kChineseTitles.find(stored.cn);
  if (found != kChineseTitles.end()) title.cn = found->second;
  return title;
}

}  // namespace rankscope::report
