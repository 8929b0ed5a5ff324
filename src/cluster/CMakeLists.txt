rankscope_layer(cluster USES model support PRIVATE nlohmann_json::nlohmann_json)
