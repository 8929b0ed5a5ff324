# Built by scripts/fuzz.sh alone, with clang. They link the readers, not the whole library.
add_executable(write_seeds EXCLUDE_FROM_ALL write_seeds.cpp ../input/example.cpp ../testing/files.cpp)
add_executable(reader_fuzzer EXCLUDE_FROM_ALL reader_fuzzer.cpp)
target_link_options(reader_fuzzer PRIVATE -fsanitize=fuzzer)
foreach(program write_seeds reader_fuzzer)
  target_include_directories(${program} PRIVATE ..)
  target_link_libraries(${program} PRIVATE rankscope_input rankscope_facts rankscope_support rankscope_model)
endforeach()
# Beside the archive module.
set_target_properties(reader_fuzzer PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
                                               ENABLE_EXPORTS ON)
