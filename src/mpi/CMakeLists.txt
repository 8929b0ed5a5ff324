# A module of its own, which src/engine loads only under a launcher. It needs nothing of the library.
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED COMPONENTS CXX)

add_library(rankscope_mpi MODULE transport.cpp)
target_include_directories(rankscope_mpi PRIVATE ${PROJECT_BINARY_DIR}/layers/engine)
target_link_libraries(rankscope_mpi PRIVATE MPI::MPI_CXX)
set_target_properties(rankscope_mpi PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_dependencies(rankscope_library rankscope_mpi)
