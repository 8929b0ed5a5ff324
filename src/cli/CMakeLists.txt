file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(rankscope ${sources})
rankscope_use_all_layers(rankscope)
target_include_directories(rankscope PRIVATE .)
target_link_libraries(rankscope PRIVATE CLI11::CLI11)
set_source_files_properties(command_line.cpp PROPERTIES
                            COMPILE_DEFINITIONS RANKSCOPE_VERSION="${PROJECT_VERSION}")
set_target_properties(rankscope PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# generate(FILE ARGUMENT...): what the program prints becomes FILE below share/, to be installed.
function(generate file)
  set(path ${PROJECT_BINARY_DIR}/share/${file})
  get_filename_component(folder ${path} DIRECTORY)
  file(MAKE_DIRECTORY ${folder})
  add_custom_command(TARGET rankscope POST_BUILD COMMAND rankscope ${ARGN} > ${path} VERBATIM)
endfunction()

generate(man/man1/rankscope.1 manual)
generate(bash-completion/completions/rankscope auto-completion bash)
generate(zsh/vendor-completions/_rankscope auto-completion zsh)
generate(fish/vendor_completions.d/rankscope.fish auto-completion fish)
