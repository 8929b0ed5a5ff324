#include "advisor/compare/detail/detail_sheets.hpp"

#include "advisor/compare/detail/sheet_parts.hpp"

namespace rankscope::advisor {
namespace {

class Chooser {
 public:
  explicit Chooser(const DetailPair& pair) : pair_(pair) {}

  /// Whether `sheet` is wanted and has anything to show. Says which side lacks `part`.
  bool makes(bool isWanted, const char* sheet, Part part, const auto& has) {
    if (!isWanted) return false;
    const bool inBase = has(*pair_.sides[0]);
    const bool inComparison = has(*pair_.sides[1]);
    if (!inBase && !inComparison) {
      details.remarks.push_back(
          tr("No {}: neither side has {}.", "未生成 {}：两边都没有{}。", sheet, nameOf(part)));
    } else if (!inBase || !inComparison) {
      details.remarks.push_back(
          tr("In {}, {} has no {}, and shows as 0.", "{} 中，{}没有{}，显示为 0。", sheet,
             inBase ? tr("the target", "目标") : tr("the benchmark", "基准"), nameOf(part)));
    }
    return inBase || inComparison;
  }

  Details details;

 private:
  const DetailPair& pair_;
};

void remarkOnMemory(const RankDetail& base, const RankDetail& comparison, Details& details) {
  if (comparison.memory) {
    details.remarks.push_back(
        tr("Memory of the target: {}.", "目标的内存：{}。", describe(*comparison.memory)));
  }
  if (base.memory) {
    details.remarks.push_back(
        tr("Memory of the benchmark: {}.", "基准的内存：{}。", describe(*base.memory)));
  }
}

}  // namespace

const Table* Details::overall() const {
  return !sheets.empty() && sheets[0].rows.schema().name == kOverallSheet ? &sheets[0].rows
                                                                          : nullptr;
}

Details compareInDetail(const RankDetail& base, const RankDetail& comparison,
                        const DetailChoices& choices) {
  const DetailPair pair{{&base, &comparison}, choices};
  Chooser chooser(pair);
  std::vector<DetailSheet>& sheets = chooser.details.sheets;
  remarkOnMemory(base, comparison, chooser.details);
  const auto hasCalls = [](const RankDetail& rank) { return !rank.tree.calls.empty(); };

  if (chooser.makes(choices.overall, kOverallSheet, Part::Kernels,
                    [](const RankDetail& rank) { return rank.overall.whole > 0; })) {
    sheets.push_back(overallSheet(pair));
  }
  if (chooser.makes(choices.communication, "CommunicationCompare", Part::CommOps,
                    [](const RankDetail& rank) { return !rank.communication.empty(); })) {
    sheets.push_back(communicationSheet(pair));
  }
  const bool byModule = !base.tree.modules.empty() && !comparison.tree.modules.empty();
  if (byModule) addModuleSheets(pair, sheets);
  const bool ofTime = chooser.makes(choices.operators && !byModule, "OperatorCompare",
                                    Part::FrameworkCalls, hasCalls);
  const bool ofMemory =
      chooser.makes(choices.memory, "MemoryCompare", Part::FrameworkCalls, hasCalls) &&
      chooser.makes(true, "MemoryCompare", Part::Memory,
                    [](const RankDetail& rank) { return !rank.tree.blocks.empty(); });
  if (ofTime || ofMemory) addOperatorSheets(pair, ofTime, ofMemory, sheets);
  if (chooser.makes(choices.apis, "ApiCompare", Part::FrameworkCalls, hasCalls)) {
    sheets.push_back(apiSheet(pair));
  }
  // A GPU's kernels have other names than an NPU's.
  if (chooser.makes(choices.kernels && base.isGpu == comparison.isGpu, "KernelCompare",
                    Part::Kernels, [](const RankDetail& rank) { return !rank.kernels.empty(); })) {
    sheets.push_back(kernelSheet(pair));
  }
  return std::move(chooser.details);
}

}  // namespace rankscope::advisor
