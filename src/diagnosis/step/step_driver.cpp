#include "diagnosis/step/step_driver.hpp"

#include <algorithm>
#include <set>

#include "diagnosis/step/mail.hpp"
#include "rankscope/strings.hpp"

namespace rankscope::diagnosis {
namespace {

/// Steps are worked on side by side up to this many ops, each of which takes about 120 bytes.
constexpr std::size_t kMostOpsInWork = 4'000'000;

}  // namespace

std::vector<StepId> StepDriver::begin(int edition, const Peers& peers, Sharding sharding) {
  request_ = {.edition = edition, .sharding = std::move(sharding), .peers = peers};
  // A shard's tracks are by rank, as they arrive.
  std::vector<std::string> keys = cluster_.keys(edition);
  std::ranges::sort(keys, {}, [](const std::string& key) { return *parseInteger(key); });
  std::vector<StepId> steps = deal(keys);
  if (!steps.empty()) request_.firstStep = steps.front();
  return steps;
}

void StepDriver::collectFrom(std::span<const int> ranks) {
  std::vector<std::string> keys(ranks.size());
  std::ranges::transform(ranks, keys.begin(), [](int rank) { return std::to_string(rank); });
  deal(keys);
}

std::vector<StepId> StepDriver::deal(std::span<const std::string> keys) {
  std::set<StepId> steps;
  cluster_.combine(keys, pack(StepRequest{.serial = ++serial_, .sharding = request_.sharding}),
                   request_.edition, [&](const Message& reply) {
                     for (const StepId step : reply.as<std::vector<StepId>>()) steps.insert(step);
                   });
  return {steps.begin(), steps.end()};
}

void StepDriver::ask(std::span<const StepId> steps, const std::map<int, int>& lenders,
                     std::optional<WhatIf> whatIf,
                     const std::function<void(StepId, StepReply)>& take) {
  const auto onReply = [&](const Message& reply) {
    take(ShardKey::parse(reply.key).step, reply.as<StepReply>());
  };
  request_.lenders = lenders;
  request_.whatIf = std::move(whatIf);
  const Sharding& sharding = request_.sharding;
  const std::size_t atOnce = std::max<std::size_t>(1, kMostOpsInWork / (sharding.opsPerStep + 1));
  while (!steps.empty()) {
    const std::span<const StepId> some = steps.first(std::min(atOnce, steps.size()));
    steps = steps.subspan(some.size());
    std::vector<std::string> keys;
    for (const StepId step : some) {
      for (int shard = 0; shard < sharding.count; ++shard)
        keys.push_back(ShardKey{step, shard}.text(sharding.count));
    }
    request_.serial = ++serial_;
    request_.firstRound = nextRound_ = std::max(nextRound_, kFirstExchangeRound);
    cluster_.combine(keys, pack(request_), kStepsRound, onReply);
    // A shard goes on when it has letters, and all have ended when none has.
    while (!(keys = cluster_.keys(nextRound_)).empty())
      cluster_.combine(keys, {}, nextRound_++, onReply);
  }
}

}  // namespace rankscope::diagnosis
