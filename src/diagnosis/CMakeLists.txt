rankscope_layer(diagnosis USES model facts support cluster PRIVATE nlohmann_json::nlohmann_json)
