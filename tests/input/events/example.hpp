// One worked example of a rank's events, written as a profiler database and as text files.
//
// Times are microseconds from `kOrigin`. Step 1 runs from 0 to 999 and step 2 from 1000 to 2000.
//
//   framework                          CANN                    device
//   aten::linear 100-200
//     aten::mm 110-190                 launch 140-150          MatMul 300-400
//   HcclAllreduce 900-950              launch 960-970          allReduce 1050-1250, in two tasks
//   MmBackward 1100-1200, of aten::mm  launch 1150-1160        MatMulGrad 1260-1280
//                                      memcpy 1300-1310        copy 1320-1330
//   the mark "forward" 50-250                                  its task 290-410
#pragma once

#include <string>
#include <vector>

#include "input/events/events.hpp"
#include "testing/files.hpp"

namespace rankscope::testing {

using Lines = std::vector<std::string>;

inline constexpr Ns kOrigin = 1'700'000'000'000'000'001;
inline constexpr Parts kAllEvents =
    Part::StepWindows | Part::Kernels | Part::KernelCounters | Part::CommOps | Part::CommOpDetails |
    Part::CommTasks | Part::Tasks | Part::CannCalls | Part::FrameworkCalls | Part::CallStacks |
    Part::Marks | Part::Frequencies | Part::GcPauses | Part::EventSteps;

/// A dump in a folder of its own, to be given files and read.
class ScratchDump {
 public:
  /// The example, changed by the statements `changes`, in which `T(us)` is a time.
  ScratchDump& withDatabase(const std::string& changes = "");
  /// Each of these two adds a slice.
  ScratchDump& withTrace(const std::string& json);
  ScratchDump& withKernelTable(const std::string& csv);
  ScratchDump& withFile(std::string input::DumpFiles::*file, const std::string& content);

  RankProfile read(Parts parts = kAllEvents);
  /// Reads a dump in which `file` is damaged, and expects one notice that says `cause`.
  RankProfile readDamaged(const std::string& file, std::string_view cause);

  input::Dump dump{.rank = 3};
  Metadata metadata{.groups = {{.id = "group_name_0", .hash = "5862276093215481612"}}};
  std::vector<Notice> notices;

 private:
  std::string newFile(const std::string& content);

  TempDir folder_;
  int files_ = 0;
};

/// An event of a trace; `more` are further members, each with a leading comma.
std::string slice(std::string_view name, int process, int thread, int startUs, int endUs,
                  std::string_view more = "");
std::string flowEnd(char phase, std::string_view category, Ns id, int process, int thread, int us);
std::string jsonArray(const Lines& elements);

Lines exampleTraceEvents();
std::string exampleTrace();
std::string exampleKernelTable();

/// A line for each event, in which every link names what it leads to.
Lines linesOf(const RankProfile& profile);
/// Those of `lines` that begin with `kind`.
Lines only(std::string_view kind, Lines lines);
/// The lines of the example, worked out from the picture above.
Lines exampleLines();

}  // namespace rankscope::testing
