// One worked example of a rank's step, written in every layout that the profilers use.
//
//   microseconds  0    100    300   400  500 510    700   800   850   900   1000
//   host          |------------------------- step 7 --------------------------|
//   kernel             |------------|
//   allReduce                 | wait | 2 MB |1 MB| wait |
//                                      HCCS  local
//   receive                                               |1 MB RDMA| wait|
//
// Ranks 2k and 2k + 1 form a group and exchange these with each other.
#pragma once

#include <string>
#include <vector>

#include "input/discovery.hpp"
#include "input/reader.hpp"
#include "testing/files.hpp"

namespace rankscope::testing {

inline constexpr Parts kSummaries = Part::StepTimes | Part::OpSummaries | Part::Links;
inline constexpr const char* kStepTraceHeader =
    "Step,Computing,Communication(Not Overlapped),Overlapped,Communication,Free,Stage,Bubble,"
    "Communication(Not Overlapped and Exclude Receive),Preparing";

std::string metadataJson(int rank);
void writeProfilerInfo(const std::string& dump, int rank, std::string_view level = "Level1",
                       Ns endedAt = 0);
void writeProfilerDb(const std::string& path, int rank, int device = 0);
void writeAnalysisDb(const std::string& path, int rank);
/// As msprof writes them: without steps, and a matrix entry for each op.
void writeRawAnalysisDb(const std::string& path, int rank);
void writeRawJson(const std::string& folder, int rank);

// These return the folder that holds the dump's results.
std::string writeTextDump(const std::string& dump, int rank);
std::string writeDbDump(const std::string& dump, int rank);

void writeDeviceInfo(const std::string& profFolder, int device, int rank, int hostUid = 77);

/// A line for each row, sorted, in which the example's figures can be read.
std::vector<std::string> summariesOf(const RankProfile& profile);
/// Those of the example, worked out from the picture above.
std::vector<std::string> exampleSummaries(int rank, StepId step = 7);

input::Choice choose(const std::string& path);

struct Reading {
  RankProfile profile;
  std::vector<Notice> notices;  ///< of discovery too
};

/// The first rank at `path`.
Reading readFirst(const std::string& path, Parts parts = kSummaries);
std::vector<std::string> linesOf(const std::vector<Notice>& notices);

}  // namespace rankscope::testing
