#include "diagnosis/captures/repeat_offenders.hpp"
#include "report/cluster/views.hpp"

namespace rankscope::report {

Json capturesView(const Sources& sources) {
  const std::vector<diagnosis::CaptureVerdict> captures =
      capturesOf(sources.cluster, sources.diagnosis);
  if (captures.empty()) return {};
  Json list = Json::array();
  for (const diagnosis::CaptureVerdict& capture : captures) {
    list.push_back({{"name", capture.label.name},
                    {"time", capture.label.time},
                    {"ranks", capture.label.ranks},
                    {"steps", capture.label.steps},
                    {"isChosen", capture.isChosen},
                    {"outcome", nameOf(capture.outcome)},
                    {"headline", capture.headline}});
  }
  std::vector<Text> offenders;
  for (const diagnosis::RepeatOffender& offender : repeatOffendersOf(captures))
    offenders.push_back(sentenceOf(offender));
  return {{"list", std::move(list)}, {"offenders", offenders}};
}

}  // namespace rankscope::report
