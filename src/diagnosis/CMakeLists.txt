rankscope_layer(diagnosis USES model facts rules support cluster PRIVATE nlohmann_json::nlohmann_json)
