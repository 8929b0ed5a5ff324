rankscope_layer(advisor USES model rules support output cluster diagnosis report
                PRIVATE tsl::robin_map yaml-cpp::yaml-cpp)
