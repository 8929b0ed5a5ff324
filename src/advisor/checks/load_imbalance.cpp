// The diagnosis's verdicts on how the work is divided, kept apart from faults.
#include "advisor/check.hpp"
#include "advisor/checks/shared/verdicts.hpp"

namespace rankscope::advisor {
namespace {

const Text kTitle{"load imbalance", "负载不均衡"};

class LoadImbalance final : public Check {
 public:
  void conclude(JobView& job) const override {
    using diagnosis::Kind;
    fireVerdicts(job, {Kind::Stage, Kind::Workload, Kind::Expert}, {}, kTitle);
  }
};

const CheckRegistration<LoadImbalance> registration({
    .name = "load_imbalance",
    .dimension = Dimension::Overall,
    .title = kTitle,
    .needs = Part::StepTimes,
});

}  // namespace
}  // namespace rankscope::advisor
