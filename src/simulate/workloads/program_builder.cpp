#include "simulate/workloads/program_builder.hpp"

namespace rankscope::simulation {

void ProgramBuilder::emit(Action action) {
  if (auto* op = std::get_if<Communicate>(&action); op != nullptr && op->isListed()) {
    op->index = program_.opsOfRole.at(static_cast<std::size_t>(op->role))++;
  }
  if (std::holds_alternative<RunKernel>(action)) program_.kernels.push_back(position());
  program_.instructions.push_back({std::move(action), microbatch_, backward_});
}

int ProgramBuilder::runForward(const Operation& operation) {
  const int first = position();
  for (const Action& action : operation.forward) emit(action);
  return first;
}

void ProgramBuilder::runBackward(const Operation& operation, int forwardPosition) {
  for (Action action : operation.backward) {
    if (auto* kernel = std::get_if<RunKernel>(&action)) kernel->differentiates = forwardPosition;
    emit(std::move(action));
  }
}

void ProgramBuilder::loadBatch() {
  constexpr int kTokenBytes = 8;
  emit(LoadData{});
  emit(CopyMemory{"acl_memcpy_host_to_device"});
  if (scenario_.tensor == 1) return;
  emit(Communicate{.role = Role::Tensor,
                   .kind = OpKind::Broadcast,
                   .dataType = "INT64",
                   .bytesPerToken = kTokenBytes});
}

void ProgramBuilder::meetOnHosts() {
  if (scenario_.barrier == Barrier::None) return;
  emit(kDrainDevice);
  emit(HostBarrier{});
}

void ProgramBuilder::update(std::int64_t parameters) {
  emit(
      bufferKernel("aten::linalg_vector_norm", "aclnnLinalgVectorNorm", "LpNormV2", parameters, 1));
  agree(OpKind::AllReduce, 1);
  emit(bufferKernel("aten::mul_", "aclnnInplaceMuls", "Mul", parameters, 2));
  emit(bufferKernel("npu::npu_apply_adam_w", "aclnnApplyAdamWV2", "ApplyAdamWV2", parameters, 4));
  emit(bufferKernel("aten::copy_", "aclnnInplaceCopy", "Cast", parameters, 1));
}

void ProgramBuilder::report() {
  constexpr int kTimers = 24;
  program_.epilogue = position();
  agree(OpKind::AllReduce, 1);
  agree(OpKind::AllGather, std::int64_t{kTimers} * scenario_.ranks());
}

Communicate ProgramBuilder::scalars(Role role, OpKind kind, std::int64_t count) {
  return {.role = role, .kind = kind, .dataType = "FP32", .fixedBytes = 4 * count};
}

void ProgramBuilder::readBack() {
  emit(CopyMemory{"acl_memcpy_device_to_host"});
  emit(kReadScalar);
}

void ProgramBuilder::agree(OpKind kind, std::int64_t count) {
  if (scenario_.ranks() > 1) emit(scalars(Role::World, kind, count));
  readBack();
}

}  // namespace rankscope::simulation
