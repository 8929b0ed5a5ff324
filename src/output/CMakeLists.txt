include(${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)
find_library(XLSXWRITER xlsxwriter REQUIRED)

rankscope_layer(output USES model support
                PRIVATE Boost::headers nlohmann_json::nlohmann_json ${XLSXWRITER} ${CMAKE_DL_LIBS})
rankscope_embed(rankscope_output rankscope::output::notebookModules
                ${CMAKE_CURRENT_SOURCE_DIR}/cluster_display.py)
