#include "engine/launch.hpp"

#include <gtest/gtest.h>

#include <cstdlib>
#include <map>
#include <string>

namespace rankscope::engine {
namespace {

/// The transport that Open MPI is told to use in an environment with `variables`.
std::string transportGiven(const std::map<std::string, std::string>& variables) {
  for (const auto& [name, value] : variables) setenv(name.c_str(), value.c_str(), 1);
  preferSharedMemory();
  const char* chosen = std::getenv("OMPI_MCA_btl");
  std::string transport = chosen == nullptr ? "" : chosen;
  for (const auto& entry : variables) unsetenv(entry.first.c_str());
  for (const char* name : {"OMPI_MCA_btl", "OMPI_MCA_pml"}) unsetenv(name);
  return transport;
}

TEST(Launch, UsesSharedMemoryOnlyOnOneNodeAndUnlessTheUserChose) {
  const std::string all = "OMPI_COMM_WORLD_SIZE";
  const std::string here = "OMPI_COMM_WORLD_LOCAL_SIZE";
  EXPECT_EQ(transportGiven({{all, "4"}, {here, "4"}, {"OMPI_MCA_btl", "tcp"}}), "tcp");
  EXPECT_EQ(transportGiven({{all, "4"}, {here, "4"}, {"OMPI_MCA_pml", "ucx"}}), "");
  EXPECT_EQ(transportGiven({{all, "4"}, {here, "4"}}), "self,vader");
  EXPECT_EQ(transportGiven({{all, "4"}, {here, "2"}}), "");
  EXPECT_EQ(transportGiven({}), "");
}

}  // namespace
}  // namespace rankscope::engine
