# Recipes see what a plug-in sees: the public headers, and not even the model's own.
rankscope_layer(recipes PRIVATE fmt::fmt cereal::cereal nlohmann_json::nlohmann_json)
target_include_directories(rankscope_recipes PRIVATE ${PROJECT_SOURCE_DIR}/include)
