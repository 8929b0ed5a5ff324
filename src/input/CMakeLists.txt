find_package(ZLIB REQUIRED)
find_path(RAPIDJSON_INCLUDE_DIR rapidjson/reader.h REQUIRED)

rankscope_layer(input USES model facts support
                PRIVATE Boost::headers tsl::robin_map ZLIB::ZLIB ${LIBCSV})
target_include_directories(rankscope_input SYSTEM PRIVATE ${RAPIDJSON_INCLUDE_DIR})

add_subdirectory(../archive ${PROJECT_BINARY_DIR}/src/archive)
add_dependencies(rankscope_input rankscope_archive)

# Inlining more of RapidJSON reads a sixth faster.
if(NOT RANKSCOPE_SANITIZE)
  set_source_files_properties(events/trace_stream.cpp json_file.cpp PROPERTIES
                              COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
endif()
