// Operators that are compiled as they are dispatched.
#include "advisor/check.hpp"
#include "advisor/checks/shared/host_stalls.hpp"

namespace rankscope::advisor {
namespace {

const Text kTitle{"Operator Dispatch Issues", "算子下发"};

class OperatorDispatch final : public Check {
 public:
  explicit OperatorDispatch(const Rule& rules) : minCount_(rules["min_count"].whole(1)) {}

  std::optional<Hit> examine(const RankView& rank) const override {
    const HostEvents calls = cannCallsNamed(rank, kCompileCall);
    if (std::ssize(calls) < minCount_) return std::nullopt;
    Hit hit = hitOfStalls(rank, calls);
    hit.problem =
        tr("{} operators are dispatched through the compiler ({}), which takes {:.3f} ms.",
           "{} 个算子经由在线编译（{}）下发，共耗时 {:.3f} ms。", calls.size(), kCompileCall,
           msFromNs(hit.found.time));
    hit.remedies = {avoidCompiling(rank)};
    Evidence& evidence = hit.evidence.emplace_back(sheetOf(
        kTitle, {{"Issues"}, {"op name"}, integerColumn("counts"), realColumn("total time")}));
    evidence.rows.add("operator dispatch", kCompileCall, hit.found.count, usFromNs(hit.found.time));
    return hit;
  }

 private:
  std::int64_t minCount_;
};

const CheckRegistration<OperatorDispatch> registration({
    .name = "operator_dispatch",
    .dimension = Dimension::Schedule,
    .title = kTitle,
    .needs = Part::CannCalls,
    .appliesToMindSpore = false,
    .subject = "compile",
});

}  // namespace
}  // namespace rankscope::advisor
