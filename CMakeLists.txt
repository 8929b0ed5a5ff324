cmake_minimum_required(VERSION 3.22)
project(rankscope VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Finds the slow rank, host or link in profiler dumps of Ascend NPU clusters")

option(RANKSCOPE_TESTS "Build the tests" OFF)
option(RANKSCOPE_WERROR "Treat compiler warnings as errors" OFF)
option(RANKSCOPE_SANITIZE "Build with the address and undefined-behaviour sanitizers" OFF)

include(cmake/Toolchain.cmake)
include(cmake/Layers.cmake)

find_package(Boost 1.74 REQUIRED COMPONENTS mpi serialization)
find_package(cereal REQUIRED)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED COMPONENTS CXX)
find_package(nlohmann_json REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(Threads REQUIRED)
find_package(tsl-robin-map REQUIRED)
find_library(LIBCSV csv REQUIRED)

# The library holds every layer; the program is its command line.
add_library(rankscope_library SHARED)
set_target_properties(rankscope_library PROPERTIES OUTPUT_NAME rankscope)
target_link_options(rankscope_library PRIVATE -Wl,-Bsymbolic-functions)

add_subdirectory(src/model)
add_subdirectory(src/support)
add_subdirectory(src/input)
add_subdirectory(src/engine)
add_subdirectory(src/output)
add_subdirectory(src/cluster)
add_subdirectory(src/diagnosis)
add_subdirectory(src/report)
add_subdirectory(src/advisor)
add_subdirectory(src/simulate)
add_subdirectory(recipes)
add_subdirectory(src/run)
add_subdirectory(src/cli)
add_subdirectory(src/hdf5)

include(cmake/Install.cmake)

if(RANKSCOPE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
