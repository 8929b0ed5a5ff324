#include "input/events/trace_pieces.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <numeric>
#include <random>

#include "input/events/example.hpp"
#include "input/events/trace_stream.hpp"
#include "rankscope/error.hpp"

namespace rankscope::testing {
namespace {

using input::events::Field;
using input::events::TraceEvent;
using input::events::TracePieces;
using Numbers = std::vector<std::int64_t>;

constexpr int kEvents = 1500;

/// About 4 MB. Event `n` has the thread `n`, and `argumentsOf(n)` among its arguments.
std::string numberedEvents(unsigned seed, const auto& argumentsOf) {
  std::mt19937 random(seed);
  Lines events;
  for (int n = 0; n < kEvents; ++n) {
    events.push_back(fmt::format(R"({{"name": "{}", "tid": {}, "args": {{{}}}}})",
                                 std::string(random() % 5000, 'x'), n, argumentsOf(n)));
  }
  return jsonArray(events);
}

Numbers visited(const std::string& json, std::span<const std::string_view> telltales = {}) {
  ScratchDump dump;
  const std::string path = dump.withTrace(json).dump.files.traces.front();
  EXPECT_GE(TracePieces(path).count(), 3U);
  Numbers numbers;
  input::events::forEachTraceEvent(path, false, telltales, [&](const TraceEvent& event) {
    numbers.push_back(event.integer(Field::Thread).value_or(-1));
    if (event.has(Field::InputShapes)) {
      EXPECT_EQ(event[Field::InputShapes], fmt::format("{},2", numbers.back()));
    }
  });
  return numbers;
}

Numbers allEvents() {
  Numbers numbers(kEvents);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

TEST(TracePieces, GiveEachEventOnceAndInOrder) {
  for (unsigned seed = 0; seed < 3; ++seed) {
    const auto shapes = [](int n) { return fmt::format(R"("Input Dims": [[{}, 2]])", n); };
    EXPECT_EQ(visited("\xEF\xBB\xBF " + numberedEvents(seed, shapes) + "\n"), allEvents());
  }
}

TEST(TracePieces, AreNotMisledByWhatLooksLikeAnEvent) {
  const auto quoted = [](int) { return R"("a": "}, {\"ph\": 1}, {", "ph": 1)"; };
  EXPECT_EQ(visited(numberedEvents(1, quoted)), allEvents());
  const auto nested = [](int n) { return n < 500 ? "" : R"("a": [{"tid": 1}, {"tid": 2}])"; };
  EXPECT_EQ(visited(numberedEvents(2, nested)), allEvents());
}

TEST(TracePieces, HoldAnEventThatIsLongerThanOne) {
  const auto longStack = [](int n) {
    return fmt::format(R"("Call stack": "{}")", std::string(n == 700 ? 3 << 20 : 0, 'y'));
  };
  EXPECT_EQ(visited(numberedEvents(3, longStack)), allEvents());
}

TEST(TracePieces, WithoutATelltaleArePassedOver) {
  constexpr std::string_view kTelltales[] = {R"("MHz")"};
  const auto clock = [](int n) { return n == 600 ? R"("MHz": 800)" : R"("xMHz": 1)"; };
  const Numbers numbers = visited(numberedEvents(4, clock), kTelltales);
  EXPECT_THAT(numbers, ::testing::Contains(600));
  EXPECT_THAT(numbers, ::testing::Not(::testing::Contains(0)));
}

TEST(TracePieces, OfADamagedFileNameTheFaultAndItsPlace) {
  constexpr std::string_view kTelltales[] = {R"("MHz")"};
  std::string json = numberedEvents(5, [](int) { return ""; });
  const auto fails = [](const std::string& cause) {
    return ::testing::ThrowsMessage<Error>(::testing::HasSubstr(cause));
  };
  EXPECT_THAT([&] { visited(json.substr(0, json.size() - 9), kTelltales); }, fails("cut off"));
  const std::size_t place = json.find(R"("tid": 900)");
  json[place] = '?';
  EXPECT_THAT([&] { visited(json); }, fails(fmt::format("malformed at byte {}", place)));
}

}  // namespace
}  // namespace rankscope::testing
