rankscope_layer(support USES model PUBLIC SQLite::SQLite3
                PRIVATE Boost::headers nlohmann_json::nlohmann_json Threads::Threads ${LIBCSV})
