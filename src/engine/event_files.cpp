#include "model/event_files.hpp"

#include "input/dump.hpp"
#include "rankscope/registry.hpp"

namespace rankscope::engine {
namespace {

class EventFileSizes final : public EventFiles {
 public:
  void mapFiles(const input::Dump& dump, WorkerEmitter& out) const override {
    if (dump.eventBytes) out.toRoot(*dump.eventBytes);
  }
  void reduce(Cluster& cluster) override {
    for (const Message& message : cluster.summaries())
      bytesByRank[message.rank] = message.as<std::uint64_t>();
  }
};

const Registration<EventFileSizes> registration({.name = kEventFiles});

}  // namespace
}  // namespace rankscope::engine
