#include "model/event_files.hpp"

#include "input/dump.hpp"
#include "rankscope/registry.hpp"

namespace rankscope::engine {
namespace {

class EventFileSizes final : public EventFiles {
 public:
  void mapFiles(const input::Dump& dump, WorkerEmitter& out) const override {
    if (!dump.eventBytes) return;
    const input::DumpFiles& files = dump.files;
    out.toRoot(EventSource{*dump.eventBytes, !files.profilerDb.empty() || !files.traces.empty() ||
                                                 !files.records.empty()});
  }
  void reduce(Cluster& cluster) override {
    for (const Message& message : cluster.summaries())
      byRank[message.rank] = message.as<EventSource>();
  }
};

const Registration<EventFileSizes> registration({.name = kEventFiles});

}  // namespace
}  // namespace rankscope::engine
