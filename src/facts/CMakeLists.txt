rankscope_layer(facts USES model PRIVATE tsl::robin_map)
