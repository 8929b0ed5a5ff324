// A rank's files, found but not yet read.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "input/info_files.hpp"
#include "rankscope/error.hpp"
#include "rankscope/intervals.hpp"
#include "rankscope/rank_info.hpp"

namespace rankscope::input {

/// Absolute paths, which may lead into an archive. One that the dump lacks is empty.
struct DumpFiles {
  std::string profilerInfo{};  ///< or msprof's `sample.json`
  std::string metadata{};
  std::string deviceInfo{};  ///< `device_<n>/info.json.<n>`
  std::string profilerDb{};
  std::string analysisDb{};
  std::string stepTrace{};
  std::string communication{};
  std::string matrix{};
  std::vector<std::string> kernelDetails{};  ///< or the slices of `op_summary`, in order
  std::vector<std::string> traces{};         ///< `trace_view.json`, or msprof's slices in order
  std::vector<std::string> records{};        ///< msMonitor's JSONL files, in order
  std::string operatorMemory{};
  std::string memoryRecord{};

  void serialize(auto& archive) {
    archive(profilerInfo, metadata, deviceInfo, profilerDb, analysisDb, stepTrace, communication,
            matrix, kernelDetails, traces, records, operatorMemory, memoryRecord);
  }
};

/// What tells one capture of a rank from another. Times are since the epoch, and 0 if unknown.
struct Capture {
  Ns namedAt = 0;  ///< the timestamp in the dump's name, which is in its host's time zone
  Ns endedAt = 0;  ///< from `profiler_info.json`
  /// The process or device profiled, which stands in for a rank id that the dump lacks.
  std::string source{};

  bool operator==(const Capture&) const = default;
  void serialize(auto& archive) { archive(namedAt, endedAt, source); }
};

struct Dump {
  int rank = -1;  ///< -1 until `chooseDumps`, if the dump does not say
  /// Set where the files hold several ranks, one per device: only this device's rows are read.
  DeviceId onlyDevice = kNoDevice;
  Producer producer = Producer::PyTorch;
  DumpFormat format = DumpFormat::Db;
  std::string path{};  ///< absolute: its folder or, if it is one file, that file
  DumpFiles files{};
  Capture capture{};
  bool loose = false;  ///< its files lie outside the folders in which the profiler puts them
  std::vector<Notice> oversized{};             ///< one for each file that is past its size limit
  std::optional<std::uint64_t> eventBytes{};   ///< of the files from which its events are read
  std::optional<ProfilerInfo> profilerInfo{};  ///< if that file was read in finding it

  void serialize(auto& archive) {
    archive(rank, onlyDevice, producer, format, path, files, capture, loose, oversized, eventBytes,
            profilerInfo);
  }
};

}  // namespace rankscope::input
