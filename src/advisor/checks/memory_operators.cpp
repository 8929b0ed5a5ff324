// Time spent getting device memory from the driver and giving it back.
#include "advisor/check.hpp"
#include "advisor/checks/shared/host_stalls.hpp"

namespace rankscope::advisor {
namespace {

const Text kTitle = Text::verbatim("Memory Operator Issues");

class MemoryOperators final : public Check {
 public:
  explicit MemoryOperators(const Rule& rules) : minTotal_(rules["min_total_us"].duration()) {
    for (const Rule& entry : rules["remedy_table"].entries()) {
      remedies_.emplace_back(entry.key, entry.wording());
    }
  }

  std::optional<Hit> examine(const RankView& rank) const override {
    Evidence evidence =
        sheetOf(kTitle, {{"op name"}, integerColumn("counts"), realColumn("total time(us)")});
    HostEvents slow;
    std::string names;
    std::vector<Text> remedies;
    for (const auto& [name, remedy] : remedies_) {
      const HostEvents calls = cannCallsNamed(rank, name);
      Tally tally;
      for (const HostEvent* call : calls) tally.add(*call);
      if (calls.empty() || tally.time < minTotal_) continue;
      slow.insert(slow.end(), calls.begin(), calls.end());
      appendItem(names, name);
      if (rank.suits(remedy) && std::ranges::count(remedies, remedy) == 0)
        remedies.push_back(remedy);
      evidence.rows.add(name, tally.count, usFromNs(tally.time));
    }
    if (slow.empty()) return std::nullopt;

    Hit hit = hitOfStalls(rank, slow);
    hit.kind = names;
    hit.problem = tr("{} to allocate or free device memory ({}) held the host for {:.3f} ms.",
                     "{} 次申请或释放设备内存的调用（{}）使 Host 阻塞了 {:.3f} ms。",
                     counted(slow.size(), "call"), names, msFromNs(hit.found.time));
    if (remedies.empty()) {
      remedies = {
          tr("Allocate device memory once, and reuse it.", "请一次性申请设备内存并加以复用。")};
    }
    hit.remedies = std::move(remedies);
    hit.evidence.push_back(std::move(evidence));
    return hit;
  }

 private:
  Ns minTotal_;
  std::vector<std::pair<std::string, Text>> remedies_;
};

const CheckRegistration<MemoryOperators> registration({
    .name = "memory_operators",
    .dimension = Dimension::Memory,
    .title = kTitle,
    .needs = Part::CannCalls,
    .subject = "allocator",
});

}  // namespace
}  // namespace rankscope::advisor
