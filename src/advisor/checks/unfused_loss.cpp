// A cross-entropy made of single vector kernels, each of which passes over all the logits.
#include <fmt/format.h>
#include <map>
#include <set>
#include "advisor/check.hpp"
#include "advisor/checks/shared/pipe_survey.hpp"
#include "model/shapes.hpp"
#include "rankscope/ranking.hpp"
#include "rankscope/strings.hpp"

namespace rankscope::advisor {
namespace {

const Text kTitle{"Unfused Loss", "未融合的损失函数"};

/// A tensor as rows of its last dimension, however the others are folded.
struct Matrix {
  double rows = 0;
  std::int64_t width = 0;

  auto operator<=>(const Matrix&) const = default;
};

Matrix firstOf(const Tensors& tensors) {
  const std::vector<Shape> shapes = parseShapes(tensors.shapes.view());
  if (shapes.empty() || shapes[0].size() < 2) return {};
  Matrix matrix{1, shapes[0].back()};
  for (const std::int64_t size : leading(shapes[0], shapes[0].size() - 1)) matrix.rows *= size;
  return matrix;
}

/// Unlike the products of an attention, which have a batch of second inputs.
bool isByWeights(const Kernel& matmul) {
  const std::vector<Shape> shapes = parseShapes(matmul.inputs.shapes.view());
  return shapes.size() >= 2 &&
         (shapes[1].size() == 2 || containsIgnoringCase(matmul.inputs.formats.view(), "NZ"));
}

bool normalizes(const KernelGroup* group) {
  const std::string_view type = group->first->type.view();
  return type == "Exp" || containsIgnoringCase(type, "softmax");
}

class UnfusedLoss final : public Check {
 public:
  explicit UnfusedLoss(const Rule& rules)
      : minVocabulary_(rules["min_vocabulary"].whole(1)),
        minKernels_(rules["min_kernels"].whole(1)),
        recoverable_(rules["recoverable"].number()) {}

  std::optional<Hit> examine(const RankView& rank) const override {
    const std::vector<KernelGroup> groups = groupKernels(rank, [&](const Kernel& k) {
      return rank.classOf(k) == KernelClass::Matmul || rank.classOf(k) == KernelClass::Vector;
    });
    std::vector<const KernelGroup*> chain;
    std::int64_t vocabulary = 0;
    for (const auto& [logits, passes] : passesOverLogits(rank, groups)) {
      if (std::ssize(passes) < minKernels_ || std::ranges::none_of(passes, normalizes)) continue;
      chain.insert(chain.end(), passes.begin(), passes.end());
      vocabulary = std::max(vocabulary, logits.width);
    }
    if (chain.empty()) return std::nullopt;
    return hitOf(rank, std::move(chain), vocabulary);
  }

 private:
  /// Logits are a wide result of a matmul, whose gradient another matmul takes.
  std::map<Matrix, std::vector<const KernelGroup*>> passesOverLogits(
      const RankView& rank, std::span<const KernelGroup> groups) const {
    std::set<Matrix> made;
    std::set<Matrix> taken;
    for (const KernelGroup& group : groups) {
      const Kernel& kernel = *group.first;
      if (rank.classOf(kernel) != KernelClass::Matmul || !isByWeights(kernel)) continue;
      made.insert(firstOf(kernel.outputs));
      taken.insert(firstOf(kernel.inputs));
    }
    std::map<Matrix, std::vector<const KernelGroup*>> passes;
    for (const KernelGroup& group : groups) {
      const Kernel& kernel = *group.first;
      // A change of layout is the matmul's, and stays.
      if (rank.classOf(kernel) != KernelClass::Vector || kernel.type.view() == "TransData")
        continue;
      const Matrix input = firstOf(kernel.inputs);
      if (input.width >= minVocabulary_ && made.contains(input) && taken.contains(input))
        passes[input].push_back(&group);
    }
    return passes;
  }

  Hit hitOf(const RankView& rank, std::vector<const KernelGroup*> chain,
            std::int64_t vocabulary) const {
    Hit hit{.examined = rank.deviceTime()};
    keepLargest(chain, chain.size(), [](const KernelGroup* group) { return group->time; });
    std::vector<std::string_view> types;
    for (const KernelGroup* group : chain) {
      for (const Row row : group->rows) hit.found.add(rank->kernels[row]);
      hit.stakeNs += recoverable_ * group->exposed;
      const std::string_view type = group->first->typeOrName().view();
      if (std::ranges::count(types, type) == 0) types.push_back(type);
    }
    GroupSheet sheet(kTitle);
    for (const KernelGroup* group : leading(chain, rank.evidenceRows())) {
      sheet.add(*group, Text::verbatim(std::string(group->first->typeOrName().view())),
                tr("reads the logits", "读取 logits"), recoverable_ * group->exposed, nullptr);
    }
    hit.evidence.push_back(std::move(sheet).take());
    constexpr std::size_t kNamed = 6;
    hit.problem =
        tr("The loss is computed by {} that each read the logits of all {} words, in {:.3f} ms: "
           "{}.",
           "损失函数由 {} 个 Vector 算子分步计算，每个都要读取全部 {} 个词的 logits，共耗时 {:.3f} "
           "ms：{}。",
           counted(hit.found.count, "vector kernel"), vocabulary, msFromNs(hit.found.time),
           fmt::to_string(fmt::join(leading(types, kNamed), ", "))) +
        listedOf(rank.evidenceRows(), chain.size());
    hit.remedies = {
        rank.usesPyTorch()
            ? tr("Use a fused cross-entropy, such as torch_npu.npu_cross_entropy_loss if "
                 "each rank holds the whole vocabulary.",
                 "请改用融合的交叉熵算子；若每个 rank 持有完整词表，可使用 "
                 "torch_npu.npu_cross_entropy_loss。")
            : tr("Use a fused cross-entropy operator.", "请改用融合的交叉熵算子。")};
    return hit;
  }

  std::int64_t minVocabulary_;
  std::int64_t minKernels_;
  double recoverable_;
};

const CheckRegistration<UnfusedLoss> registration({
    .name = "unfused_loss",
    .dimension = Dimension::Computation,
    .title = kTitle,
    .needs = Part::Kernels,
});

}  // namespace
}  // namespace rankscope::advisor
