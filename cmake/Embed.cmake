# rankscope_embed(TARGET FUNCTION FILE...)
#
# Compiles text files into TARGET, and defines there
#   const std::map<std::string_view, std::string_view>& FUNCTION();
# which gives their contents by file name. FUNCTION is qualified by its namespace.
#
# The build runs this same file as a script to write the source.

if(CMAKE_SCRIPT_MODE_FILE)
  string(REGEX MATCH "^(.*)::([^:]+)$" ignored ${FUNCTION})
  file(WRITE ${OUTPUT} "#include <map>\n#include <string_view>\nnamespace ${CMAKE_MATCH_1} {\n"
       "using namespace std::literals;\n"
       "const std::map<std::string_view, std::string_view>& ${CMAKE_MATCH_2}() {\n"
       "static const std::map<std::string_view, std::string_view> files{\n")
  foreach(path ${FILES})
    get_filename_component(name ${path} NAME)
    file(READ ${path} text)
    file(APPEND ${OUTPUT} "{\"${name}\", R\"embedded(${text})embedded\"sv},\n")
  endforeach()
  file(APPEND ${OUTPUT} "};\nreturn files;\n}\n}\n")
  return()
endif()

function(rankscope_embed target function)
  string(MAKE_C_IDENTIFIER ${function} stem)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${stem}.cpp)
  add_custom_command(OUTPUT ${source}
                     COMMAND ${CMAKE_COMMAND} -DFUNCTION=${function} -DOUTPUT=${source}
                             "-DFILES=${ARGN}" -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
                     DEPENDS ${ARGN} ${CMAKE_CURRENT_FUNCTION_LIST_FILE} VERBATIM)
  set_source_files_properties(${source} PROPERTIES COMPILE_OPTIONS -Wno-overlength-strings)
  target_sources(${target} PRIVATE ${source})
endfunction()
