find_package(simdjson REQUIRED)
find_package(ZLIB REQUIRED)
find_path(RAPIDJSON_INCLUDE_DIR rapidjson/reader.h REQUIRED)

rankscope_layer(input USES model support
                PRIVATE Boost::headers simdjson::simdjson tsl::robin_map ZLIB::ZLIB ${LIBCSV})
target_include_directories(rankscope_input SYSTEM PRIVATE ${RAPIDJSON_INCLUDE_DIR})

# Inlining more of RapidJSON reads a trace a sixth faster.
if(NOT RANKSCOPE_SANITIZE)
  set_source_files_properties(events/trace_stream.cpp PROPERTIES
                              COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
endif()
