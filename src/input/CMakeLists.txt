find_package(simdjson REQUIRED)
find_package(ZLIB REQUIRED)
find_path(RAPIDJSON_INCLUDE_DIR rapidjson/reader.h REQUIRED)

rankscope_layer(input USES model support
                PRIVATE Boost::headers simdjson::simdjson tsl::robin_map ZLIB::ZLIB ${LIBCSV})
target_include_directories(rankscope_input SYSTEM PRIVATE ${RAPIDJSON_INCLUDE_DIR})
