file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(rankscope ${sources})
rankscope_use_all_layers(rankscope)
target_include_directories(rankscope PRIVATE .)
target_link_libraries(rankscope PRIVATE CLI11::CLI11)
set_source_files_properties(command_line.cpp PROPERTIES
                            COMPILE_DEFINITIONS RANKSCOPE_VERSION="${PROJECT_VERSION}")
set_target_properties(rankscope PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
