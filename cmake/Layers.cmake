# rankscope_layer(NAME [USES layer...] [PUBLIC library...] [PRIVATE library...])
#
# Makes the .cpp files at and below the current folder a layer of the library. Its headers are
# included as "NAME/file.hpp", and only by layers that use it, so that a wrong dependency does not
# compile. PUBLIC libraries are those that its headers include.
function(rankscope_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;PUBLIC;PRIVATE")
  list(TRANSFORM arg_USES PREPEND rankscope_)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)

  set(headers ${PROJECT_BINARY_DIR}/layers/${name})
  file(MAKE_DIRECTORY ${headers})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${headers}/${name} SYMBOLIC)

  add_library(rankscope_${name} OBJECT ${sources})
  target_include_directories(rankscope_${name} PUBLIC ${headers})
  target_link_libraries(rankscope_${name} PUBLIC ${arg_USES} ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
  target_link_libraries(rankscope_library PRIVATE rankscope_${name})
  set_property(GLOBAL APPEND PROPERTY RANKSCOPE_LAYER_HEADERS ${headers})
endfunction()

# Links a program to the library and lets it include the headers of every layer.
function(rankscope_use_all_layers target)
  get_property(headers GLOBAL PROPERTY RANKSCOPE_LAYER_HEADERS)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/include ${headers})
  target_link_libraries(${target} PRIVATE rankscope_library fmt::fmt SQLite::SQLite3)
endfunction()
