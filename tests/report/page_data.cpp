#include "page_data.hpp"

namespace rankscope::testing {
namespace {

constexpr int kRanks = 4;

void addTurn(RankProfile& rank, const std::string& name, StepId step, int index, Ns start) {
  const Ns computing = rank.info.rank == 2 ? 8 * kMs : 4 * kMs;
  rank.cannCalls.push_back(
      {{{start - 20'000, start - 10'000}, step, 7, rank.strings.intern(name)}});
  Kernel& kernel = rank.kernels.emplace_back();
  kernel.span = {start, start + computing};
  kernel.step = step;
  kernel.launch = static_cast<Row>(rank.cannCalls.size() - 1);
  kernel.name = kernel.type = rank.strings.intern(name);
  kernel.inputs.shapes = rank.strings.intern("8,8");

  const double waitMs = 8 - static_cast<double>(computing) / kMs;
  rank.opSummaries.push_back({.step = step,
                              .name = rank.strings.intern(fmt::format("{}_{}", name, index)),
                              .group = rank.strings.intern("123"),
                              .kind = OpKind::AllReduce,
                              .start = kernel.span.end,
                              .elapsedMs = waitMs + 2,
                              .transitMs = 2,
                              .waitMs = waitMs,
                              .synchronizationMs = waitMs});
}

void addLink(RankProfile& rank, StepId step, int destination, const char* transport) {
  for (const bool isTotal : {true, false}) {
    rank.links.push_back(
        {.step = step,
         .name = rank.strings.intern(isTotal ? "allreduce-total" : "allreduce-top1"),
         .group = rank.strings.intern("123"),
         .source = rank.info.rank,
         .destination = destination,
         .transport = rank.strings.intern(transport),
         .additive = isTotal,
         .sizeMb = isTotal ? 400.0 : 40.0,
         .timeMs = isTotal ? 20.0 : 2.0});
  }
}

}  // namespace

nlohmann::json pageData(const std::string& html) {
  constexpr std::string_view kOpening = R"(id="page-data">)";
  const std::size_t start = html.find(kOpening) + kOpening.size();
  return nlohmann::json::parse(html.substr(start, html.find("</script>", start) - start));
}

std::vector<RankProfile> jobWithSlowRank(const std::string& name) {
  std::vector<RankProfile> ranks(kRanks);
  for (int id = 0; id < kRanks; ++id) {
    RankProfile& rank = ranks[id];
    rank.info.rank = id;
    rank.info.hostName = fmt::format("{}{}", name, id / 2);
    const Ns clock = kJobStart + (id / 2) * 3000 * kMs;
    for (int turn = 0; turn < 20; ++turn) {
      addTurn(rank, name, 1 + turn / 10, turn, clock + turn * 10 * kMs);
    }
    for (const StepId step : {1, 2}) {
      const double computing = id == 2 ? 80'000 : 40'000;
      rank.stepTimes.push_back(
          {.step = step, .computing = computing, .notOverlapped = 100'000 - computing, .free = 0});
      addLink(rank, step, id, "LOCAL");
      addLink(rank, step, (id + 1) % kRanks, id % 2 == 0 ? "HCCS" : "RDMA");
    }
  }
  return ranks;
}

}  // namespace rankscope::testing
