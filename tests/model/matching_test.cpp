#include "rankscope/matching.hpp"

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <algorithm>

namespace rankscope {
namespace {

using ::testing::ElementsAre;
using ::testing::UnorderedElementsAre;

constexpr Ns kMs = 1'000'000;

TimedOp op(OpKind kind, Ns startMs, Ns endMs, std::uint64_t name = 0) {
  return {{startMs * kMs, endMs * kMs}, name, kind};
}

std::vector<Member> membersOf(const std::vector<std::vector<TimedOp>>& ops,
                              std::optional<Ns> offset = 0) {
  std::vector<Member> members;
  members.reserve(ops.size());
  for (const std::vector<TimedOp>& own : ops) members.push_back({own, offset});
  return members;
}

TEST(MatchCollectives, GoesByNameAndThenByOrder) {
  const auto reduce = [](std::uint64_t name) { return op(OpKind::AllReduce, 0, 1, name); };
  const std::vector<std::vector<TimedOp>> ops{{reduce(7), reduce(8), reduce(8)},
                                              {op(OpKind::Send, 0, 1, 7), reduce(8), reduce(8)}};
  EXPECT_THAT(matchCollectives(membersOf(ops)),
              ElementsAre(ElementsAre(OpRef{0, 0}), ElementsAre(OpRef{0, 1}, OpRef{1, 1}),
                          ElementsAre(OpRef{0, 2}, OpRef{1, 2})));
}

TEST(MatchTransfers, PairsTwoRanksByOrderWhateverTheirClocks) {
  const std::vector<std::vector<TimedOp>> ops{
      {op(OpKind::Send, 0, 1), op(OpKind::Receive, 2, 9)},
      {op(OpKind::Receive, 500, 501), op(OpKind::Send, 508, 509)}};
  EXPECT_THAT(matchTransfers(membersOf(ops, std::nullopt)),
              UnorderedElementsAre(OpPair{{0, 0}, {1, 0}}, OpPair{{0, 1}, {1, 1}}));
}

TEST(MatchTransfers, PairsABufferedSendWithALaterReceive) {
  const std::vector<std::vector<TimedOp>> ops{
      {op(OpKind::Send, 0, 1)},
      {op(OpKind::Receive, 30, 31), op(OpKind::Send, 60, 61)},
      {op(OpKind::Receive, 0, 61)}};
  EXPECT_THAT(matchTransfers(membersOf(ops)),
              ElementsAre(OpPair{{0, 0}, {1, 0}}, OpPair{{1, 1}, {2, 0}}));
}

TEST(MatchTransfers, GivesABatchBothItsNeighbours) {
  const std::vector<std::vector<TimedOp>> ops{{op(OpKind::BatchSendRecv, 0, 11)},
                                              {op(OpKind::BatchSendRecv, 10, 51)},
                                              {op(OpKind::BatchSendRecv, 50, 51)}};
  EXPECT_THAT(matchTransfers(membersOf(ops)),
              ElementsAre(OpPair{{0, 0}, {1, 0}}, OpPair{{1, 0}, {2, 0}}));
}

TEST(MatchTransfers, RecoversAnyForwardPipelineOnUnknownClocks) {
  EXPECT_TRUE(rc::check([] {
    const auto stages = *rc::gen::inRange<std::uint32_t>(3, 6);
    const int microbatches = *rc::gen::inRange(4, 9);
    std::vector<std::vector<TimedOp>> ops(stages);
    std::vector<Ns> now(stages);
    std::vector<OpPair> expected;
    for (int microbatch = 0; microbatch < microbatches; ++microbatch) {
      for (std::uint32_t stage = 0; stage + 1 < stages; ++stage) {
        // Distinct at any size, so that no shift of the clocks fits as well as the true one.
        now[stage] += 20 + 7 * microbatch * microbatch + 3 * stage + *rc::gen::inRange(0, 3);
        const Ns end = std::max(now[stage], now[stage + 1]) + 1;
        expected.push_back({{stage, static_cast<std::uint32_t>(ops[stage].size())},
                            {stage + 1, static_cast<std::uint32_t>(ops[stage + 1].size())}});
        ops[stage].push_back(op(OpKind::Send, std::exchange(now[stage], end), end));
        ops[stage + 1].push_back(op(OpKind::Receive, std::exchange(now[stage + 1], end), end));
      }
    }
    for (std::vector<TimedOp>& own : ops) {
      const Ns offset = *rc::gen::inRange<Ns>(0, 50 * kMs);
      for (TimedOp& timed : own) timed.span = {timed.span.start + offset, timed.span.end + offset};
    }
    const std::vector<OpPair> found = matchTransfers(membersOf(ops, std::nullopt));
    RC_ASSERT(std::is_permutation(found.begin(), found.end(), expected.begin(), expected.end()));
  }));
}

}  // namespace
}  // namespace rankscope
