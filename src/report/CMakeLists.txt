include(${PROJECT_SOURCE_DIR}/cmake/ECharts.cmake)
include(${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)

rankscope_layer(report USES model support input engine cluster diagnosis
                PUBLIC nlohmann_json::nlohmann_json)
set_source_files_properties(page.cpp PROPERTIES
                            COMPILE_DEFINITIONS RANKSCOPE_VERSION="${PROJECT_VERSION}")

file(GLOB_RECURSE assets CONFIGURE_DEPENDS web/*.css web/*.html web/*.js)
rankscope_embed(rankscope_report rankscope::report::assets ${assets} ${ECHARTS_SCRIPT})
