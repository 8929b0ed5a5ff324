// Telling each producer's dumps by what they hold, whatever their folders are called.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "input/discovery.hpp"
#include "input/discovery/folder.hpp"
#include "input/names.hpp"

namespace rankscope::input {

inline constexpr std::string_view kFrameworkOutput = "ASCEND_PROFILER_OUTPUT";
inline constexpr std::string_view kMsprofOutput = "mindstudio_profiler_output";

// Each of these two adds the dump that `folder` is to `listing`, or returns false if it is none.

/// Ascend PyTorch Profiler and MindSpore Profiler.
bool addFrameworkDump(const Folder& folder, Listing& listing);
/// Adds a dump for each rank that the folder holds.
bool addMsprofDump(const Folder& folder, Listing& listing);

/// msMonitor's files, and a framework's or msprof's that were taken out of their dump.
void addLooseDumps(const Folder& folder, Listing& listing);
// These two are parts of that.
void addMonitorRecords(const Folder& folder, Listing& listing);
void addLooseExports(const Folder& folder, Listing& listing);

/// One of msMonitor's JSONL files.
Dump dumpOfRecords(const std::string& path);

/// A database, trace or kernel table of any name. Absent for any other file.
std::optional<Dump> dumpOfFile(const std::string& path);

/// A PyTorch GPU trace, or the devices of an Nsight Systems export. Empty for any other file.
std::vector<Dump> gpuDumpsOfFile(const std::string& path);

/// The files `device_<n>/info.json.<n>` of an msprof folder, by ascending device.
std::vector<std::string> deviceInfoFiles(const Folder& folder);
DeviceId deviceOfInfoFile(std::string_view path);

/// From the profiler database, the metadata or, as a last resort, a folder called `rank<n>`.
std::optional<int> rankOutsideInfoFiles(const Dump& dump);

/// Keeps discovery quick beside a file that is absurdly large for its kind.
bool isSmallEnoughForHints(const std::string& file);

/// Calls `read`, and gives an empty result for a file that is absent or unreadable. Discovery only
/// looks for hints; such a file is reported when its rank is read.
template <typename Read>
auto hintFrom(const std::string& file, Read read) -> decltype(read(file)) {
  if (file.empty() || !isSmallEnoughForHints(file)) return {};
  try {
    return read(file);
  } catch (const ResourceError&) {
    throw;
  } catch (const Error&) {
    return {};
  }
}

}  // namespace rankscope::input
