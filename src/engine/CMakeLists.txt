rankscope_layer(engine USES model support input PRIVATE ${CMAKE_DL_LIBS})

include(${PROJECT_SOURCE_DIR}/cmake/PluginHeaders.cmake)
rankscope_plugin_headers(${PROJECT_BINARY_DIR}/include/rankscope)
target_sources(rankscope_engine PRIVATE ${PROJECT_BINARY_DIR}/include/rankscope/plugin_version.hpp)
set_source_files_properties(custom/plugin.cpp PROPERTIES
                            INCLUDE_DIRECTORIES ${PROJECT_BINARY_DIR}/include)
