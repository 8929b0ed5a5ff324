#include "diagnosis/captures/repeat_offenders.hpp"

#include <gmock/gmock.h>

namespace rankscope::diagnosis {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using Devices = std::vector<Device>;

const Devices kHostA{{0, "a", 0}, {1, "a", 1}};
const Devices kHostB{{0, "b", 0}, {1, "b", 1}};

CaptureVerdict captureOn(const Devices& all, std::string name, Kind kind = Kind::Rank,
                         Cause cause = Cause::Compute, const Devices& slow = {}) {
  CaptureVerdict capture{.label = {.name = std::move(name)}, .devices = all};
  if (!slow.empty()) capture.verdicts.push_back({.kind = kind, .cause = cause, .devices = slow});
  return capture;
}

std::vector<std::string> offendersOf(const std::vector<CaptureVerdict>& captures) {
  std::vector<std::string> sentences;
  for (const RepeatOffender& offender : repeatOffendersOf(captures))
    sentences.push_back(sentenceOf(offender).en);
  return sentences;
}

TEST(RepeatOffenders, GoByDeviceNotByRankAndCountOnlyTheCapturesThatTheyWereIn) {
  EXPECT_THAT(
      offendersOf({captureOn(kHostA, "mon", Kind::Rank, Cause::Frequency, {{1, "a", 1}}),
                   captureOn(kHostB, "tue", Kind::Rank, Cause::Compute, {{1, "b", 1}}),
                   captureOn(kHostA, "wed"),
                   captureOn(kHostA, "thu", Kind::Rank, Cause::Compute, {{9, "a.example", 1}})}),
      ElementsAre("device 1 of a was slow in 2 of 3 captures: mon (frequency), thu (compute)."));
}

TEST(RepeatOffenders, AHostStandsForItsDevicesUnlessOneWasAlsoSlowAlone) {
  std::vector captures{captureOn(kHostA, "mon", Kind::Host, Cause::Dispatch, kHostA),
                       captureOn(kHostA, "tue", Kind::Host, Cause::Dispatch, kHostA)};
  EXPECT_THAT(offendersOf(captures),
              ElementsAre("host a was slow in 2 of 2 captures: mon (dispatch), tue (dispatch)."));
  captures.push_back(captureOn(kHostA, "wed", Kind::Rank, Cause::Compute, {kHostA[0]}));
  EXPECT_THAT(offendersOf(captures),
              ElementsAre(::testing::StartsWith("device 0 of a was slow in 3 of 3"),
                          ::testing::StartsWith("host a was slow in 2 of 3")));
}

TEST(RepeatOffenders, AreNotMadeOfOneCaptureAGroupOrAnUnknownHost) {
  CaptureVerdict twice = captureOn(kHostA, "mon", Kind::Rank, Cause::Compute, {kHostA[0]});
  twice.verdicts.push_back({.cause = Cause::Gc, .devices = {kHostA[0]}});
  EXPECT_THAT(offendersOf({twice, captureOn(kHostA, "tue")}), IsEmpty());
  const CaptureVerdict group = captureOn(kHostA, "mon", Kind::Group, Cause::Bandwidth, kHostA);
  EXPECT_THAT(offendersOf({group, group}), IsEmpty());
  const CaptureVerdict nameless = captureOn({}, "mon", Kind::Rank, Cause::Compute, {{0, "", 0}});
  EXPECT_THAT(offendersOf({nameless, nameless}), IsEmpty());
}

}  // namespace
}  // namespace rankscope::diagnosis
