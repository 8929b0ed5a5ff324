#include <filesystem>

#include "diagnosis/job_sketch.hpp"
#include "simulate/simulate.hpp"
#include "testing/files.hpp"

namespace rankscope::testing {
namespace {

TEST(AllocatorVerdict, QuotesThePeaksOfItsMemory) {
  simulation::Scenario job{.tensor = 1, .pipeline = 1, .data = 4};
  job.format = DumpFormat::Text;
  job.faults = {simulation::parseFault("rank=2,cause=allocator,cost=20")};
  const TempDir dumps;
  simulation::simulate(job, dumps.path());
  for (const auto& dump : std::filesystem::directory_iterator(dumps.path())) {
    if (!dump.is_directory()) continue;
    putFile(dump.path() / "ASCEND_PROFILER_OUTPUT/memory_record.csv",
            "Component,Timestamp(us),Total Allocated(MB),Total Reserved(MB),Total Active(MB),"
            "Stream Ptr,Device Type\nPTA,1000.0,30720,61440,30720,1,NPU:0\n");
  }
  const Diagnosed result = diagnoseDumps(dumps.path());
  ASSERT_THAT(result.verdicts, ::testing::ElementsAre(Is("rank", {2}, "allocator")));
  EXPECT_THAT(result.verdicts[0].evidence,
              ::testing::HasSubstr("Memory of rank 2: at most 30.00 GiB allocated of 60.00 GiB "
                                   "reserved (50% unused)"));
}

}  // namespace
}  // namespace rankscope::testing
