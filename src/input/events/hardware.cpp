#include "input/events/hardware.hpp"

#include <algorithm>

#include "input/events/recorded.hpp"
#include "input/json_file.hpp"
#include "rankscope/strings.hpp"

namespace rankscope::input::events {

void readHardware(const Request& request, RankProfile& profile) {
  const std::string& path = request.dump.files.deviceInfo;
  if (path.empty()) return;
  request.tryReading(path, [&] {
    const std::span devices = elementsOf(memberOf(readJsonObject(path), "DeviceInfo"));
    if (devices.empty() || !devices[0].IsObject()) return;
    const JsonValue& device = devices[0];
    const auto cores = [&](std::string_view name) {
      return std::max(recordedSmallId(integerOf(findMember(device, name))), 0);
    };
    constexpr double kFastestMegahertz = 1e5;
    const double megahertz = parseReal(textOf(findMember(device, "aic_frequency"))).value_or(0);
    profile.hardware = {cores("ai_core_num"), cores("aiv_num"),
                        0 < megahertz && megahertz < kFastestMegahertz ? megahertz : 0};
  });
}

}  // namespace rankscope::input::events
