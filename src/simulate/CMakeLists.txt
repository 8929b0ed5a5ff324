rankscope_layer(simulate USES model support PRIVATE nlohmann_json::nlohmann_json)
