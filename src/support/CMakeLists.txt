find_path(RAPIDJSON_INCLUDE_DIR rapidjson/reader.h REQUIRED)

rankscope_layer(support USES model PUBLIC SQLite::SQLite3
                PRIVATE Boost::headers nlohmann_json::nlohmann_json Threads::Threads ${LIBCSV})
target_include_directories(rankscope_support SYSTEM PRIVATE ${RAPIDJSON_INCLUDE_DIR})
