// A model none of whose kernels was built for fixed shapes.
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
    Hit hit{.remedies = {avoidCompiling()}, .examined = rank.deviceTime()};
    for (const Kernel& kernel : rank->kernels) {
      if (!rank.computes(kernel)) continue;
      if (isStatic(kernel.state)) return std::nullopt;
      if (kernel.state) hit.found.add(kernel);
    }
    if (hit.found.count == 0) return std::nullopt;
    const Hit compiling = hitOfStalls(rank, cannCallsNamed(rank, kCompileCall));
    hit.stakeNs = compiling.stakeNs;
    hit.problem =
        tr("All {} kernels whose state is recorded have dynamic shapes, so with just-in-time "
           "compilation each new shape is compiled again.",
           "记录了状态的 {} 个算子全部是动态 shape，开启即时编译时每个新 shape "
           "都会重新编译。",
           hit.found.count);
    if (compiling.found.count > 0) {
      hit.problem += tr(" Compiling takes {:.3f} ms.", "编译共耗时 {:.3f} ms。",
                        msFromNs(compiling.found.time));
    }
    return hit;
  }
};

const CheckRegistration<DynamicShape> registration({
    .name = "dynamic_shape",
    .dimension = Dimension::Computation,
    .title = {"Operator Dynamic Shape Issues", "动态shape算子"},
    .needs = Part::Kernels,
    .wants = Part::CannCalls,
    .appliesToMindSpore = false,
});

}  // namespace
}  // namespace rankscope::advisor
