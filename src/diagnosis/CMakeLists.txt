rankscope_layer(diagnosis USES model support cluster PRIVATE nlohmann_json::nlohmann_json)
