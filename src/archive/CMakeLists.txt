# A module of its own, which src/input loads only for an archive. It needs nothing of the library.
find_package(LibArchive 3.4 REQUIRED)

add_library(rankscope_archive MODULE entry_reader.cpp)
target_include_directories(rankscope_archive PRIVATE ${PROJECT_BINARY_DIR}/layers/input)
target_link_libraries(rankscope_archive PRIVATE LibArchive::LibArchive)
set_target_properties(rankscope_archive PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
