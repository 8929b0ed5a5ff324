rankscope_layer(rules USES model PRIVATE yaml-cpp::yaml-cpp)

# The built-in rules become a string literal.
file(READ rules.yaml RULES)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS rules.yaml)
file(CONFIGURE OUTPUT embedded/rules.yaml.inc CONTENT "R\"yaml(@RULES@)yaml\"\n" @ONLY)
target_include_directories(rankscope_rules PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/embedded)
