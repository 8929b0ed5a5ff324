#include "simulate/scenario.hpp"

#include <gtest/gtest.h>

#include <algorithm>

#include "rankscope/error.hpp"
#include "simulate/faults.hpp"

namespace rankscope::simulation {
namespace {

TEST(FaultSyntax, ReadsEveryField) {
  const Fault fault = parseFault("Link=11-3, cause=Retransmission, ms=40.5, step=14");
  EXPECT_EQ(fault.kind, FaultKind::Link);
  EXPECT_EQ(std::pair(fault.target, fault.otherEnd), std::pair(11, 3));
  EXPECT_EQ(fault.cause, Cause::Retransmission);
  EXPECT_EQ(fault.size, 40.5);
  EXPECT_EQ(fault.step, 14);
}

TEST(FaultSyntax, RefusesWhatItWouldHaveToGuess) {
  for (const char* text :
       {"", "cause=gc", "rank=1,host=0", "rank=x", "link=3", "rank=1,cause=heat", "rank=1,ms=5",
        "rank=1,cause=gc,factor=2", "rank=1,factor=2,cost=5", "rank=1,speed=2",
        "rank=1,cost=", "rank=1,cause=gc,kernels=Add", "rank=99999999999", "all=3", "rank",
        "switch=1", "port=1,transport=rdma", "rank=1,step=13,every=2"}) {
    EXPECT_THROW(parseFault(text), UsageError) << text;
  }
}

TEST(Scenario, RefusesJobsThatCannotRun) {
  for (const Scenario& scenario : std::vector<Scenario>{
           {.tensor = 0},
           {.pipeline = 1000, .data = 100'000},
           {.data = 3, .expert = 2},
           {.chunks = 2, .microbatches = 3},
           {.heavyStage = 2},
           {.expertSkew = 0.5},
           {.faults = {parseFault("rank=4")}},
           {.faults = {parseFault("host=1")}},
           {.faults = {parseFault("rank=0,step=1")}},
           {.faults = {parseFault("rank=0,cause=bandwidth")}},
           {.faults = {parseFault("port=0,cause=gc")}},
           {.faults = {parseFault("all,cause=retransmission")}},
           {.faults = {parseFault("rank=0,every=3")}},
           {.workload = Workload::Fsdp, .pipeline = 2},
           {.lateRank = 4},
           {.pipelineBeforeData = true, .dataBeforeTensor = true},
           {.graphMode = true},
           {.producer = Producer::MsMonitor, .systemCounters = true},
           {.format = DumpFormat::Text, .mstx = true},
           {.absentRanks = {4}},
       }) {
    EXPECT_THROW(validate(scenario), UsageError);
  }
}

TEST(Scenario, RefusesFaultsWithNothingToStrike) {
  const Job job({.tensor = 2});
  for (const char* text :
       {"rank=1,cause=dataloader", "link=0-7", "link=2-2", "link=0-1,cause=retransmission",
        "rank=0,kernels=Conv2D", "port=1", "uplink=0"}) {
    EXPECT_THROW(Faults(job, {parseFault(text)}), UsageError) << text;
  }
}

TEST(Layout, NumbersRanksAsMegatronDoes) {
  const Layout layout({.tensor = 2, .pipeline = 3, .data = 2});
  EXPECT_EQ(layout.groupOf(7, Role::Tensor).members(), (std::vector{6, 7}));
  EXPECT_EQ(layout.groupOf(7, Role::Data).members(), (std::vector{5, 7}));
  EXPECT_EQ(layout.groupOf(7, Role::Pipeline).members(), (std::vector{3, 7, 11}));
  EXPECT_EQ(layout.groupOf(11, Role::Embedding).members(), (std::vector{3, 11}));
  const Layout other({.tensor = 2, .pipeline = 3, .data = 2, .pipelineBeforeData = true});
  EXPECT_EQ(other.groupOf(7, Role::Pipeline).members(), (std::vector{7, 9, 11}));
}

TEST(Layout, CanSpreadATensorGroupOverTheHosts) {
  const Layout layout({.tensor = 2, .pipeline = 2, .data = 8, .dataBeforeTensor = true});
  EXPECT_EQ(layout.groupOf(11, Role::Tensor).members(), (std::vector{3, 11}));
  EXPECT_EQ(layout.groupOf(11, Role::Data).members(), layout.ranksOnHost(1));
  EXPECT_EQ(layout.groupOf(11, Role::Pipeline).members(), (std::vector{11, 27}));
  EXPECT_TRUE(layout.readsData(3));
  EXPECT_FALSE(layout.readsData(8));
}

template <typename Action>
double meanCountOfRank(const Job& job) {
  double count = 0;
  const Group stages = job.layout().groupOf(0, Role::Pipeline);
  for (const int rank : stages.members()) {
    count += std::ranges::count_if(job.instructionsOf(rank), [](const Instruction& instruction) {
      return std::holds_alternative<Action>(instruction.action);
    });
  }
  return count * job.scenario().steps / stages.size;
}

TEST(Presets, HaveTheSizesThatTheBenchmarkStates) {
  struct Size {
    const char* name;
    int ranks;
    double kernels;
    double ops;
  };
  for (const Size& size : {Size{"S", 16, 8000, 600},
                           {"M", 64, 30'000, 2200},
                           {"L", 1024, 1800, 640},
                           {"XL", 10'240, 1800, 640}}) {
    const Job job(preset(size.name));
    validate(job.scenario());
    EXPECT_EQ(job.layout().ranks(), size.ranks);
    EXPECT_NEAR(meanCountOfRank<RunKernel>(job) / size.kernels, 1, 0.03) << size.name;
    EXPECT_NEAR(meanCountOfRank<Communicate>(job) / size.ops, 1, 0.03) << size.name;
  }
}

}  // namespace
}  // namespace rankscope::simulation
