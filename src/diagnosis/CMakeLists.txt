rankscope_layer(diagnosis USES model facts rules support cluster PRIVATE tsl::robin_map nlohmann_json::nlohmann_json)
