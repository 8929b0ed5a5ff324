#include "diagnosis/step/graph_store.hpp"

#include <algorithm>

#include "diagnosis/step/mail.hpp"
#include "support/allocator.hpp"

namespace rankscope::diagnosis {
namespace {

/// An op takes about 110 bytes. Of a step with more nothing is kept, so that a process holds only
/// its share of the step in work.
constexpr std::size_t kMostOpsKept = 1'800'000;

}  // namespace

void shrinkIfLarge(std::size_t opsPerStep) {
  if (opsPerStep > kMostOpsKept) returnFreedMemory();
}

std::shared_ptr<BuiltStep> GraphStore::makeNew(const Inbox& mail, int edition) {
  mail.drop(kShelfRound);
  const std::lock_guard lock(mutex_);
  if (std::exchange(edition_, edition) != edition) {
    kept_.clear();
    opsKept_ = 0;
  }
  return std::make_shared<BuiltStep>();
}

std::shared_ptr<BuiltStep> GraphStore::take(const Inbox& mail) {
  {
    const std::lock_guard lock(mutex_);
    if (const auto kept = kept_.find(mail.key); kept != kept_.end()) return kept->second;
  }
  auto built = std::make_shared<BuiltStep>();
  mail.read(kShelfRound, [&](const Message& message) { *built = message.as<BuiltStep>(); });
  return built;
}

void GraphStore::put(const Inbox& mail, std::shared_ptr<BuiltStep> built, std::size_t opsPerStep,
                     WorkerEmitter& out) {
  mail.drop(kShelfRound);
  {
    const std::lock_guard lock(mutex_);
    if (kept_.contains(mail.key)) return;
    if (const std::size_t ops = built->graph.ops.size();
        std::max(opsKept_ + ops, opsPerStep) <= kMostOpsKept) {
      opsKept_ += ops;
      kept_[mail.key] = std::move(built);
      return;
    }
  }
  shrinkIfLarge(opsPerStep);
  out.toOwner(mail.key, *built, kShelfRound);
}

}  // namespace rankscope::diagnosis
