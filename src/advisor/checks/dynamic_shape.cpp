// A model none of whose kernels was built for fixed shapes, and that compiles as it runs.
#include "advisor/check.hpp"
#include "advisor/checks/shared/host_stalls.hpp"
#include "rankscope/strings.hpp"

namespace rankscope::advisor {
namespace {

class DynamicShape final : public Check {
 public:
  std::optional<Hit> examine(const RankView& rank) const override {
    rank.requireOfKernels([](const Kernel& k) { return static_cast<bool>(k.state); },
                          tr("static or dynamic state", "动静态 shape 状态"));
    BySymbol isStatic(rank->strings,
                      [](std::string_view state) { return equalsIgnoringCase(state, "static"); });
    Hit hit{.remedies = {avoidCompiling(rank)}, .examined = rank.deviceTime()};
    for (const Kernel& kernel : rank->kernels) {
      if (!rank.computes(kernel)) continue;
      if (isStatic(kernel.state)) return std::nullopt;
      if (kernel.state) hit.found.add(kernel);
    }
    if (hit.found.count == 0) return std::nullopt;
    // Prebuilt kernels are dynamic too, and cost nothing for it.
    if (!rank.present().has(Part::CannCalls)) throw Inapplicable(Part::CannCalls, rank);
    std::vector<Interval> compilations;
    Ns compiling = 0;
    for (const Pause& pause : rank.time().pauses) {
      if (pause.cause != IdleCause::Compile) continue;
      compilations.push_back(pause.span);
      compiling += pause.span.length();
    }
    if (compilations.empty()) return std::nullopt;
    hit.stakeNs = rank.idleDuring(std::move(compilations));
    hit.problem =
        tr("All {} kernels whose state is recorded have dynamic shapes, and each new shape is "
           "compiled again. That takes {:.3f} ms in all.",
           "记录了状态的 {} 个算子全部是动态 shape，每个新 shape 都会重新编译，共耗时 {:.3f} ms。",
           hit.found.count, msFromNs(compiling));
    return hit;
  }
};

const CheckRegistration<DynamicShape> registration({
    .name = "dynamic_shape",
    .dimension = Dimension::Computation,
    .title = {"Operator Dynamic Shape Issues", "动态shape算子"},
    .needs = Part::Kernels,
    .wants = Part::CannCalls | Part::FrameworkCalls,
    .appliesToMindSpore = false,
    .subject = "compile",
});

}  // namespace
}  // namespace rankscope::advisor
