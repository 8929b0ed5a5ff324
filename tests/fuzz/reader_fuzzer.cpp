// Puts each input in the place of one file of a dump, and reads all that the dump then holds.
//
//   FUZZED_FILE  the file to overwrite
//   FUZZED_DUMP  what `-d` would be given
#include <cstdint>
#include <cstdlib>
#include <stdexcept>

#include "input/discovery.hpp"
#include "input/limits.hpp"
#include "input/probe.hpp"
#include "input/reader.hpp"
#include "support/output_file.hpp"

namespace rankscope {
namespace {

std::string setting(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr) throw std::invalid_argument(std::string(name) + " is not set");
  return value;
}

void require(bool holds) {
  if (!holds) std::abort();
}

Parts allParts() {
  Parts parts = Part::CommOpDetails | Part::EventSteps;
  for (int part = 0; part <= static_cast<int>(kLastDataPart); ++part) {
    parts |= static_cast<Part>(part);
  }
  return parts;
}

/// Analyses follow these indexes without checking them.
void checkRows(const RankProfile& profile) {
  const auto leadsInto = [](Row row, const auto& rows) {
    return row == kNoRow || (row >= 0 && static_cast<std::size_t>(row) < rows.size());
  };
  const auto checkDeviceEvents = [&](const auto& events) {
    for (const DeviceEvent& event : events) {
      require(event.span.length() >= 0 && leadsInto(event.launch, profile.cannCalls) &&
              leadsInto(event.frameworkCall, profile.frameworkCalls));
    }
  };
  checkDeviceEvents(profile.kernels);
  checkDeviceEvents(profile.commOps);
  checkDeviceEvents(profile.tasks);
  for (const CommTask& task : profile.commTasks) require(leadsInto(task.op, profile.commOps));
  for (const KernelCounter& counter : profile.kernelCounters) {
    require(counter.values.size() == profile.kernels.size());
  }
  for (const OpSummary& op : profile.opSummaries) {
    require(op.firstTransfer + op.transferCount <= profile.opTransfers.size());
  }
}

input::Choice choose(const std::string& path) {
  try {
    const input::Listing listing = input::findDumps(path);
    return input::chooseDumps({&listing, 1}, path);
  } catch (const Error&) {
    return {};  // Nothing to analyse, or an archive past a limit.
  }
}

/// Any exception but `LimitError` breaks the readers' contract, and so ends the process.
void readAll(const std::string& path) {
  input::Choice choice = choose(path);
  for (const input::ChosenDump& each : choice.dumps) {
    try {
      input::probeRank(each.dump, /*force=*/false, choice.notices);
      RankProfile profile = input::readRank(each.dump, {allParts()}, choice.notices);
      checkRows(profile);
      input::keepStep(profile, 7);
      checkRows(profile);
    } catch (const input::LimitError&) {
      return;
    }
  }
}

}  // namespace
}  // namespace rankscope

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const std::string file = rankscope::setting("FUZZED_FILE");
  static const std::string dump = rankscope::setting("FUZZED_DUMP");
  rankscope::writeFile(file, {reinterpret_cast<const char*>(data), size});
  rankscope::readAll(dump);
  return 0;
}
