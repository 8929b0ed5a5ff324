find_package(simdjson REQUIRED)

rankscope_layer(input USES model support
                PRIVATE Boost::headers simdjson::simdjson tsl::robin_map ${LIBCSV})
