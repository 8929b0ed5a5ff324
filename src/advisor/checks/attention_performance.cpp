// FlashAttention kernels whose shapes or pipes leave the cores unused.
#include "advisor/check.hpp"
#include "advisor/checks/shared/pipe_survey.hpp"
#include "model/shapes.hpp"
#include "rankscope/strings.hpp"

namespace rankscope::advisor {
namespace {

const Text kTitle{"FA Operator Perf Analysis", "FA算子性能分析"};

/// 0 where the shapes do not tell.
struct AttentionSizes {
  std::int64_t headSize = 0;
  std::int64_t sequence = 0;
};

/// The softmax maxima are (batch, heads, sequence, 8) in every layout. They are the first output of
/// the forward kernel, and an input of the backward one after query, key, value and gradient.
Shape softmaxShape(const Kernel& kernel, bool isBackward) {
  if (!isBackward) return parseShapes(kernel.outputs.shapes.view()).front();
  const std::vector<Shape> inputs = parseShapes(kernel.inputs.shapes.view());
  for (std::size_t i = 4; i < inputs.size(); ++i) {
    if (inputs[i].size() == 4 && inputs[i][3] == 8) return inputs[i];
  }
  return {};
}

AttentionSizes sizesOf(const Kernel& kernel, bool isBackward) {
  const Shape query = parseShapes(kernel.inputs.shapes.view()).front();
  if (containsIgnoringCase(kernel.name.view(), "varlen") ||
      containsIgnoringCase(kernel.name.view(), "unpadding")) {
    return {.headSize = query.size() >= 3 ? query[2] : 0};
  }
  Shape softmax = softmaxShape(kernel, isBackward);
  if (softmax.size() != 4) softmax.assign(4, 0);
  AttentionSizes sizes{.sequence = softmax[2]};
  if (query.size() == 4) sizes.headSize = query[3];
  if (query.size() == 3 && softmax[1] > 0) sizes.headSize = query[2] / softmax[1];
  return sizes;
}

class AttentionPerformance final : public Check {
 public:
  explicit AttentionPerformance(const Rule& rules)
      : survey_(rules),
        alignment_(rules["alignment"].whole(1)),
        mte2_(rules["mte2"].number()),
        vec_(rules["vec"].number()),
        fixpipe_(rules["fixpipe"].number()) {}

  std::optional<Hit> examine(const RankView& rank) const override {
    const Counter mte2 = rank.neededCounter("aic_mte2_ratio");
    const Counter vec = rank.counter("aiv_vec_ratio");
    const Counter fixpipe = rank.counter("aic_fixpipe_ratio");
    const auto isForward = rank.is("FlashAttentionScore");
    const auto isBackward = rank.is("FlashAttentionScoreGrad");
    const std::vector<KernelGroup> groups = groupKernels(
        rank, [&](const Kernel& k) { return isForward(k.type) || isBackward(k.type); });

    PipeSurvey survey(rank, survey_);
    for (const KernelGroup& group : groups) {
      const bool backward = isBackward(group.first->type);
      survey.add(group,
                 {{{"mte2", group.mean(mte2), mte2_},
                   backward ? Pipe{"fixpipe", group.mean(fixpipe), fixpipe_}
                            : Pipe{"vec", group.mean(vec), vec_}}},
                 misalignment(sizesOf(*group.first, backward)));
    }
    return std::move(survey).finish(
        kTitle, tr("FlashAttention", " FlashAttention "),
        tr("Pad the head size D and the sequence length S to multiples of {}.",
           "请将注意力头的维度 D 和序列长度 S 补齐到 {} 的整数倍。", alignment_));
  }

 private:
  Text misalignment(AttentionSizes sizes) const {
    std::string odd;
    if (sizes.headSize % alignment_ != 0) appendItem(odd, fmt::format("D = {}", sizes.headSize));
    if (sizes.sequence % alignment_ != 0) appendItem(odd, fmt::format("S = {}", sizes.sequence));
    if (odd.empty()) return {};
    return tr("{}, not a multiple of {}", "{}，不是 {} 的整数倍", odd, alignment_);
  }

  SurveyRules survey_;
  std::int64_t alignment_;
  double mte2_;
  double vec_;
  double fixpipe_;
};

const CheckRegistration<AttentionPerformance> registration({
    .name = "attention_performance",
    .dimension = Dimension::Computation,
    .title = kTitle,
    .needs = Part::Kernels | Part::KernelCounters,
});

}  // namespace
}  // namespace rankscope::advisor
