rankscope_layer(model PUBLIC fmt::fmt cereal::cereal PRIVATE Boost::headers tsl::robin_map)
target_include_directories(rankscope_model PUBLIC ${PROJECT_SOURCE_DIR}/include)
