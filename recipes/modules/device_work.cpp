#include "recipes/modules/device_work.hpp"

namespace rankscope::recipes {
namespace {

void forEachWork(const RankProfile& rank, const auto& visit) {
  const auto offer = [&](const DeviceEvent& event, Symbol name, Row kernel) {
    if (event.frameworkCall == kNoRow) return;
    visit(event.frameworkCall, DeviceWork{name, event.span.length(), kernel});
  };
  Row row = 0;
  for (const Kernel& kernel : rank.kernels) offer(kernel, kernel.name, row++);
  for (const CommOp& op : rank.commOps) offer(op, op.type, kNoRow);
  for (const Task& task : rank.tasks) {
    if (task.role == TaskRole::CommunicationSchedule) offer(task, task.name, kNoRow);
  }
}

}  // namespace

WorkByOp::WorkByOp(const RankProfile& rank) : starts_(rank.frameworkCalls.size() + 1) {
  forEachWork(rank, [&](Row op, const DeviceWork& /*work*/) { ++starts_[op + 1]; });
  for (Row op = 0; op < std::ssize(rank.frameworkCalls); ++op) {
    if (starts_[op + 1] > 0) ops_.push_back(op);
    starts_[op + 1] += starts_[op];
  }
  work_.resize(starts_.back());
  std::vector<std::uint32_t> next = starts_;
  forEachWork(rank, [&](Row op, const DeviceWork& work) { work_[next[op]++] = work; });
}

}  // namespace rankscope::recipes
