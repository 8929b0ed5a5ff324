// Serving: each step makes one more token for every request, and the host reads them all before it
// starts the next. The kernels are so short that the host sets the pace.
#include "simulate/workloads/program_builder.hpp"
#include "simulate/workloads/workloads.hpp"

namespace rankscope::simulation {
namespace {

class DecodeBuilder : ProgramBuilder {
 public:
  explicit DecodeBuilder(const Scenario& scenario) : ProgramBuilder(scenario) {}

  Program build(const Transformer& model) {
    keepReplicasInStep();
    emit(CopyMemory{"acl_memcpy_host_to_device"});
    scope(ScopeStyle::DeviceRange, "forward_step", [&] {
      run(model.embedding);
      for (int layer = 0; layer < scenario_.layers; ++layer) run(model.layer);
      run(model.head);
    });
    readBack();
    return finish();
  }

 private:
  /// They tell each other the sizes of their batches: on the hosts, or else on the devices.
  void keepReplicasInStep() {
    meetOnHosts();
    if (scenario_.barrier != Barrier::None || scenario_.data == 1) return;
    emit(scalars(Role::Data, OpKind::AllReduce, scenario_.data));
    readBack();
  }

  void run(const Block& block) {
    for (const Operation& operation : block.operations) runForward(operation);
  }
};

}  // namespace

Program decodeProgram(const Scenario& scenario, const Transformer& model) {
  return DecodeBuilder(scenario).build(model);
}

}  // namespace rankscope::simulation
