#include "engine/mailbox.hpp"

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <cstdlib>
#include <filesystem>
#include <numeric>

#include "testing/files.hpp"

namespace rankscope::engine {
namespace {

using Contents = std::vector<Bytes>;

const Address kHere{.job = 1, .key = "a"};

Contents contentsAt(const Mailbox& mailbox, const Address& address) {
  Contents contents;
  mailbox.read(address, [&](const Message& message) { contents.push_back(message.bytes); });
  return contents;
}

TEST(Mailbox, GivesMessagesInTaskOrderWhateverTheirArrivalAndTheBudget) {
  EXPECT_TRUE(rc::check([](const Contents& sent, const std::vector<std::size_t>& swaps) {
    std::vector<std::size_t> arrival(sent.size());
    std::iota(arrival.begin(), arrival.end(), 0);
    for (std::size_t i = 0; i < std::min(swaps.size(), sent.size()); ++i) {
      std::swap(arrival[i], arrival[swaps[i] % sent.size()]);
    }
    Mailbox mailbox(*rc::gen::inRange(0, 300));
    for (const std::size_t task : arrival) {
      mailbox.deliver({kHere, 0, task, {.bytes = sent[task]}});
      mailbox.deliver({{.job = 1, .key = "b"}, 0, task, {.bytes = "another's"}});
    }
    RC_ASSERT(contentsAt(mailbox, kHere) == sent);
    RC_ASSERT(mailbox.bytesAt(kHere) == std::accumulate(sent.begin(), sent.end(), Bytes()).size());
  }));
}

TEST(Mailbox, FillsTheRoomOfDroppedMessagesWithoutHarmToOthers) {
  EXPECT_TRUE(rc::check([](const Contents& early, const Contents& late) {
    const Address dropped{.job = 1, .key = "b"};
    Mailbox mailbox(0);
    for (const Bytes& bytes : early) {
      mailbox.deliver({dropped, 0, 0, {.bytes = bytes + "?"}});
      mailbox.deliver({kHere, 0, 0, {.bytes = bytes}});
    }
    mailbox.drop(dropped);
    Contents all = early;
    for (const Bytes& bytes : late)
      mailbox.deliver({kHere, 1, 0, {.bytes = all.emplace_back(bytes)}});
    RC_ASSERT(contentsAt(mailbox, kHere) == all);
  }));
}

TEST(Mailbox, PutsAnEarlierPhaseFirstAndKeepsOneTasksMessagesInOrder) {
  Mailbox mailbox;
  mailbox.deliver({kHere, 2, 0, {.bytes = "c"}});
  mailbox.deliver({kHere, 1, 7, {.bytes = "a"}});
  mailbox.deliver({kHere, 1, 7, {.bytes = "b"}});
  EXPECT_EQ(contentsAt(mailbox, kHere), (Contents{"a", "b", "c"}));
}

TEST(Mailbox, KeepsTheSpilledMessagesOfOtherJobs) {
  const Address other{.job = 2, .key = "a"};
  Mailbox mailbox(0);
  mailbox.deliver({other, 0, 0, {.bytes = "dropped"}});
  mailbox.deliver({kHere, 0, 0, {.bytes = "kept"}});
  mailbox.dropJob(2);
  EXPECT_EQ(contentsAt(mailbox, kHere), Contents{"kept"});
  EXPECT_EQ(contentsAt(mailbox, other), Contents{});
}

TEST(Mailbox, DropsOneAddressAndKeepsItsNeighboursOnDisk) {
  const Address other{.job = 1, .key = "b"};
  const Bytes large(10'000, 'x');
  Mailbox mailbox(0);
  mailbox.deliver({other, 0, 0, {.bytes = "before"}});
  mailbox.deliver({kHere, 0, 0, {.bytes = large}});
  mailbox.deliver({other, 0, 1, {.bytes = large}});
  mailbox.drop(kHere);
  EXPECT_EQ(contentsAt(mailbox, kHere), Contents{});
  EXPECT_EQ(contentsAt(mailbox, other), (Contents{"before", large}));
}

TEST(Mailbox, NamesTheTemporaryFolderIfItCannotSpill) {
  const testing::TempDir temp;
  const std::string usual = std::filesystem::temp_directory_path();
  Mailbox mailbox(4);
  setenv("TMPDIR", (temp / "absent").c_str(), 1);
  mailbox.deliver({kHere, 0, 0, {.bytes = "fits"}});
  EXPECT_EQ(contentsAt(mailbox, kHere), Contents{"fits"});
  mailbox.deliver({kHere, 0, 1, {.bytes = "spills"}});
  EXPECT_THAT([&] { contentsAt(mailbox, kHere); },
              ::testing::ThrowsMessage<Error>(::testing::ContainsRegex("absent: .*set TMPDIR")));
  setenv("TMPDIR", usual.c_str(), 1);
}

}  // namespace
}  // namespace rankscope::engine
