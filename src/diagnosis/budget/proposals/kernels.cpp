// Kernels that fall short of the rate of their like, and chains of them that could be one.
#include <fmt/format.h>

#include <algorithm>

#include "diagnosis/budget/proposal.hpp"
#include "model/order_statistics.hpp"
#include "rankscope/ranking.hpp"
#include "rankscope/strings.hpp"

namespace rankscope::diagnosis {
namespace {

/// Each costs a replay.
constexpr std::size_t kMostProposals = 5;
constexpr std::size_t kTypesNamed = 6;
/// Of the matmuls' operations: the rate that so many reach or pass is within any one's reach.
constexpr double kFastMatmuls = 0.25;

/// What one change takes off one rank's kernels, in nanoseconds a step.
struct Saving {
  double time = 0;
  double largestPart = 0;  ///< that `proposal` tells of
  Proposal proposal{};
};
/// By a key that is the same on every stage.
using Savings = std::map<std::string, Saving>;

/// Whether it moves just the bytes of its tensors; a look-up touches few of them, and at random.
bool streams(const KernelKind& kind) {
  return kind.kernelClass == KernelClass::Vector && kind.bytes > 0 &&
         std::ranges::none_of(
             std::array{"Gather", "Scatter", "Embedding", "Index", "Slice", "Sort", "TopK"},
             [&](const char* word) { return containsIgnoringCase(kind.type, word); });
}

class KernelSurvey {
 public:
  KernelSurvey(int rank, const Job& job)
      : rank_(rank),
        job_(job),
        rules_(job.rules["opportunities"]),
        kernels_(*job.kernelsOf(rank)),
        totals_(totalsOf(kernels_, job)) {
    std::vector<std::pair<double, double>> ofMatmuls;
    std::vector<std::pair<double, double>> ofVectors;
    for (std::size_t index = 0; index < totals_.size(); ++index) {
      const KernelKind& kind = kernels_.kinds[index];
      const KindTotal& total = totals_[index];
      if (!isLong(total)) continue;
      if (const double cycles = total.count * cyclesOf(kind); cycles > 0) {
        ofMatmuls.emplace_back(cycles / total.time, cycles);
      } else if (streams(kind)) {
        ofVectors.emplace_back(total.count * kind.bytes / total.time, total.count * kind.bytes);
      }
    }
    cyclesPerNs_ = weightedQuantile(std::move(ofMatmuls), 1 - kFastMatmuls);
    bytesPerNs_ = weightedMedian(std::move(ofVectors));
  }

  Savings savings() && {
    for (const Chain& chain : kernels_.chains) addChain(chain);
    for (std::size_t index = 0; index < totals_.size(); ++index)
      addIfSlow(kernels_.kinds[index], totals_[index]);
    return std::move(savings_);
  }

 private:
  bool isLong(const KindTotal& total) const {
    return total.count > 0 && total.time >= total.count * shortest_;
  }

  /// Of one core at its peak, so that data types compare.
  static double cyclesOf(const KernelKind& kind) {
    return kind.peakOperations > 0 ? kind.operations / kind.peakOperations : 0;
  }

  /// Null unless this is the largest part so far.
  Proposal* add(const std::string& key, double time) {
    Saving& saving = savings_[key];
    saving.time += time;
    if (time <= saving.largestPart) return nullptr;
    saving.largestPart = time;
    return &saving.proposal;
  }

  /// A matmul may be bound by its bytes as well as by its operations. 0 if it has no like.
  double timeOfLike(const KernelKind& kind) const {
    const double ofBytes = bytesPerNs_ > 0 ? kind.bytes / bytesPerNs_ : 0;
    if (kind.kernelClass == KernelClass::AiCpu) return std::max(ofBytes, shortest_);
    if (streams(kind)) return ofBytes;
    return cyclesOf(kind) > 0 ? std::max(cyclesOf(kind) / cyclesPerNs_, ofBytes) : 0;
  }

  void addIfSlow(const KernelKind& kind, const KindTotal& total) {
    if (!isLong(total)) return;
    const double own = total.time / total.count;
    const double like = timeOfLike(kind);
    const bool isMatmul = kind.kernelClass == KernelClass::Matmul;
    if (like <= 0 || own < std::max(like, shortest_) *
                               rules_[isMatmul ? "matmul_slowdown" : "vector_slowdown"].number())
      return;
    Proposal* proposal = add(kind.type, total.exposed * (1 - like / own));
    if (proposal == nullptr) return;
    const std::string name =
        kind.shapes.empty() ? kind.type : fmt::format("{} [{}]", kind.type, kind.shapes);
    *proposal = {
        .opportunity =
            {.kind = OpportunityKind::Kernels,
             .detail = kind.type,
             .kernelTypes = {kind.type},
             .evidence = {tr(
                 "On rank {}, {} takes {:.1f} ms a step, {:.1f} "
                 "times what the rate of similar kernels would allow.",
                 "在 rank {} 上，{} 每迭代耗时 {:.1f} ms，是按同类算子速率估算值的 {:.1f} 倍。",
                 rank_, name, msFromNs(total.time), own / like)},
             .remedy = remedyFor(kind.kernelClass)},
        .loss = kind.kernelClass == KernelClass::AiCpu
                    ? tr("{} runs on the AI CPU.", "{} 运行在 AI CPU 上。", kind.type)
                    : tr("{} is slow for its shapes.", "{} 相对其 shape 偏慢。", kind.type),
        .change = tr("The rate of similar kernels", "达到同类算子的速率后，")};
  }

  static Text remedyFor(KernelClass kind) {
    if (kind == KernelClass::AiCpu) {
      return tr("Give it a data type that the AI Core supports, or use an equivalent operator.",
                "请改用 AI Core 支持的数据类型，或替换为等价算子。");
    }
    if (kind == KernelClass::Vector) {
      return tr("Make its tensors contiguous, with a long last axis, or use a fused operator.",
                "请使其张量连续且尾轴足够长，或改用融合算子。");
    }
    return tr(
        "Pad its inner dimensions to multiples of 256, split a very long one, or transpose "
        "the weight.",
        "请将其内轴补齐到 256 的倍数、切分过长的轴，或转置权重。");
  }

  void addChain(const Chain& chain) {
    const bool isLoss =
        chain.width >= rules_["vocabulary"].whole(1) &&
        std::ranges::any_of(chain.types,
                            [](const std::string& type) {
                              return type == "Exp" || containsIgnoringCase(type, "softmax");
                            }) &&
        isLogits(chain);
    const auto steps = static_cast<double>(kernels_.steps.size());
    const std::string types = fmt::to_string(fmt::join(leading(chain.types, kTypesNamed), ", "));
    Proposal* proposal = add(isLoss ? "loss" : types, (chain.time - chain.fusedTime) / steps);
    if (proposal == nullptr) return;
    *proposal = {
        .opportunity = {.kind = OpportunityKind::Kernels,
                        .detail = isLoss ? "loss" : "chain",
                        .kernelTypes = chain.types,
                        .evidence = {tr("On rank {}, {} pass over [{}] in turn: {:.0f} kernels "
                                        "and {:.1f} ms a step.",
                                        "在 rank {} 上，{} 依次遍历 [{}]：每迭代 {:.0f} 个算子，"
                                        "共 {:.1f} ms。",
                                        rank_, types, split(chain.shapes, ';').front(),
                                        static_cast<double>(chain.kernels) / steps,
                                        msFromNs(chain.time / steps))},
                        .remedy = remedyForChain(isLoss)},
        .loss = isLoss ? tr("The loss reads all logits again for each of its kernels.",
                            "损失函数的每个算子都要重新读取全部 logits。")
                       : tr("A chain of vector kernels reads one tensor again and again.",
                            "一串 Vector 算子反复读写同一张量。"),
        .change = tr("Fusing them", "融合这些算子后，")};
  }

  /// Unlike an attention's scores, logits are not square.
  static bool isLogits(const Chain& chain) {
    return chain.shapes.find(fmt::format("{0},{0}", chain.width)) == std::string::npos;
  }

  Text remedyForChain(bool isLoss) const {
    if (!isLoss) {
      return tr("Replace them with a fused operator, or compile that part of the model.",
                "请替换为融合算子，或对这部分模型使用图编译。");
    }
    return usesPyTorch(job_)
               ? tr("Use a fused cross-entropy, such as torch_npu.npu_cross_entropy_loss if each "
                    "rank holds the whole vocabulary.",
                    "请改用融合的交叉熵算子；若每个 rank 持有完整词表，可使用 "
                    "torch_npu.npu_cross_entropy_loss。")
               : tr("Use a fused cross-entropy operator.", "请改用融合的交叉熵算子。");
  }

  const int rank_;
  const Job& job_;
  const Rule& rules_;
  const double shortest_ = static_cast<double>(rules_["shortest_kernel_us"].duration());
  const KernelFeatures& kernels_;
  const std::vector<KindTotal> totals_;
  double cyclesPerNs_ = 0;
  double bytesPerNs_ = 0;
  Savings savings_;
};

}  // namespace

std::vector<Proposal> proposeForKernels(const Job& job, const Sample& sample) {
  // Each keeps the words of the stage where it saves most.
  Savings all;
  std::map<std::string, Edit> edits;
  for (int cohort = 0; cohort < std::ssize(job.peers.cohorts); ++cohort) {
    const std::optional<int> typical = sample.typicalOf(cohort);
    const double compute = typical ? job.meanOf(*typical, &RankMeasure::computing) : 0;
    if (!typical || compute <= 0) continue;
    for (auto& [key, saving] : KernelSurvey(*typical, job).savings()) {
      const Scales scales{.work = std::max(0.0, 1 - saving.time / compute)};
      for (const int rank : job.peers.cohorts[cohort])
        edits[key].inEveryStep.push_back({rank, scales});
      if (saving.time > all[key].time) all[key] = std::move(saving);
    }
  }
  std::vector<std::pair<std::string, Saving>> ranked(all.begin(), all.end());
  std::erase_if(ranked, [&](const auto& entry) { return entry.second.time < leastGain(job); });
  keepLargest(ranked, kMostProposals, [](const auto& entry) { return entry.second.time; });
  std::vector<Proposal> proposals;
  for (auto& [key, saving] : ranked) {
    Proposal& proposal = proposals.emplace_back(std::move(saving.proposal));
    proposal.edit = std::move(edits.at(key));
    for (const RankEdit& edit : proposal.edit.inEveryStep)
      proposal.opportunity.ranks.push_back(edit.rank);
    std::ranges::sort(proposal.opportunity.ranks);
  }
  return proposals;
}

}  // namespace rankscope::diagnosis
