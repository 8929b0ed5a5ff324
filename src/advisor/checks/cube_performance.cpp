// Large matmuls whose shapes or pipes leave the cube unit unused.
#include "advisor/check.hpp"
#include "advisor/checks/shared/pipe_survey.hpp"
#include "model/shapes.hpp"
#include "rankscope/strings.hpp"

namespace rankscope::advisor {
namespace {

const Text kTitle{"Cube Operator Perf Analysis", "Cube算子性能分析"};

double elementsOf(const Shape& shape) {
  double elements = shape.empty() ? 0 : 1;
  for (const std::int64_t dimension : shape) elements *= dimension;
  return elements;
}

/// At two bytes an element, and four for a bias.
double trafficMib(const KernelGroup& group) {
  double elements = 0;
  for (const Shape& input : parseShapes(group.first->inputs.shapes.view())) {
    elements += elementsOf(input) * (input.size() == 1 ? 2 : 1);
  }
  for (const Shape& output : parseShapes(group.first->outputs.shapes.view())) {
    elements += elementsOf(output);
  }
  return 2 * elements * group.rows.size() / (1 << 20);
}

/// The NZ format cuts a matrix into tiles: (columns / 16, rows / 16, 16, 16).
std::int64_t innerAxis(const Shape& shape, std::string_view format) {
  if (shape.empty()) return 0;
  const bool isTiled = format.empty() ? shape.size() == 4 : containsIgnoringCase(format, "NZ");
  return isTiled && shape.size() >= 4 ? shape.end()[-3] * shape.end()[-2] : shape.back();
}

class CubePerformance final : public Check {
 public:
  explicit CubePerformance(const Rule& rules)
      : survey_(rules),
        minTrafficMib_(rules["min_traffic_mib"].number()),
        alignment_(rules["alignment"].whole(1)),
        mac_(rules["mac"].number()),
        mte2_(rules["mte2"].number()) {}

  std::optional<Hit> examine(const RankView& rank) const override {
    const Counter mac = rank.neededCounter("aic_mac_ratio");
    const Counter mte2 = rank.neededCounter("aic_mte2_ratio");
    const std::vector<KernelGroup> groups = groupKernels(rank, [&](const Kernel& k) {
      const KernelClass kind = rank.classOf(k);
      return kind == KernelClass::Matmul || kind == KernelClass::Expert;
    });

    PipeSurvey survey(rank, survey_);
    for (const KernelGroup& group : groups) {
      if (trafficMib(group) < minTrafficMib_) continue;
      survey.add(group, {{{"mac", group.mean(mac), mac_}, {"mte2", group.mean(mte2), mte2_}}},
                 misalignment(group.first->inputs));
    }
    return std::move(survey).finish(
        kTitle, tr("matmul", "矩阵乘"),
        tr("Pad the last dimension of both inputs, such as the hidden or vocabulary size, to a "
           "multiple of {}.",
           "请将两个输入的最后一维（如隐藏层或词表大小）补齐到 {} 的整数倍。", alignment_));
  }

 private:
  Text misalignment(const Tensors& inputs) const {
    std::vector<Shape> shapes = parseShapes(inputs.shapes.view());
    std::vector<std::string_view> formats = split(inputs.formats.view(), ';');
    shapes.resize(2);
    formats.resize(2);
    for (std::size_t i = 0; i < shapes.size(); ++i) {
      const std::int64_t axis = innerAxis(shapes[i], formats[i]);
      if (axis % alignment_ == 0) continue;
      return tr("its inner axis {} is not a multiple of {}", "内轴 {} 不是 {} 的整数倍", axis,
                alignment_);
    }
    return {};
  }

  SurveyRules survey_;
  double minTrafficMib_;
  std::int64_t alignment_;
  double mac_;
  double mte2_;
};

const CheckRegistration<CubePerformance> registration({
    .name = "cube_performance",
    .dimension = Dimension::Computation,
    .title = kTitle,
    .needs = Part::Kernels | Part::KernelCounters,
});

}  // namespace
}  // namespace rankscope::advisor
