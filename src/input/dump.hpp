// A rank's files, found but not yet read.
#pragma once

#include <string>
#include <vector>

#include "rankscope/error.hpp"
#include "rankscope/rank_info.hpp"

namespace rankscope::input {

/// Absolute paths; one that the dump lacks is empty.
struct DumpFiles {
  std::string profilerInfo{};
  std::string metadata{};
  std::string deviceInfo{};  ///< `device_<n>/info.json.<n>`
  std::string profilerDb{};
  std::string analysisDb{};
  std::string stepTrace{};
  std::string communication{};
  std::string matrix{};
  std::vector<std::string> kernelDetails{};  ///< or the slices of `op_summary`, in order
  std::vector<std::string> traces{};         ///< `trace_view.json`, or msprof's slices in order

  void serialize(auto& archive) {
    archive(profilerInfo, metadata, deviceInfo, profilerDb, analysisDb, stepTrace, communication,
            matrix, kernelDetails, traces);
  }
};

struct Dump {
  int rank = -1;  ///< -1 until `chooseDumps`, if the dump does not say
  /// Set where the files hold several ranks, one per device: only this device's rows are read.
  DeviceId onlyDevice = kNoDevice;
  Producer producer = Producer::PyTorch;
  DumpFormat format = DumpFormat::Db;
  std::string path{};  ///< absolute
  DumpFiles files{};

  void serialize(auto& archive) { archive(rank, onlyDevice, producer, format, path, files); }
};

}  // namespace rankscope::input
