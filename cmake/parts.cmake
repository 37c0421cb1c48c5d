if(TIDEMARK_PRECOMPILE_HEADERS)
  file(CONFIGURE OUTPUT precompiled_headers.cpp CONTENT "")
  add_library(precompiled_headers OBJECT ${PROJECT_BINARY_DIR}/precompiled_headers.cpp)
  target_link_libraries(precompiled_headers PRIVATE fmt::fmt)
  target_precompile_headers(precompiled_headers PRIVATE <algorithm> <chrono> <deque> <filesystem> <functional> <map>
    <memory> <mutex> <ranges> <set> <thread> <unordered_map> <variant> <fmt/format.h> <fmt/ranges.h>)
endif()

function(use_precompiled_headers target)
  if(TIDEMARK_PRECOMPILE_HEADERS)
    target_link_libraries(${target} PRIVATE fmt::fmt)
    target_precompile_headers(${target} REUSE_FROM precompiled_headers)
  endif()
endfunction()

# add_part(DIRECTORY SUBDIRECTORIES name... USES part... LIBRARIES library...) makes a static library of the sources in
# DIRECTORY. Its include path holds only the parts that it uses, so an upward include does not compile.
function(add_part directory)
  cmake_parse_arguments(part "" "" "SUBDIRECTORIES;USES;LIBRARIES" ${ARGN})
  cmake_path(GET directory FILENAME name)
  list(TRANSFORM part_SUBDIRECTORIES REPLACE ".+" "${directory}/\\0/*.cpp")
  file(GLOB sources CONFIGURE_DEPENDS ${directory}/*.cpp ${part_SUBDIRECTORIES})
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  set(include_root ${PROJECT_BINARY_DIR}/include/${name})
  file(MAKE_DIRECTORY ${include_root})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${directory} ${include_root}/${name} SYMBOLIC)

  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC ${include_root})
  target_link_libraries(${name} PUBLIC ${part_USES} ${part_LIBRARIES})
  use_precompiled_headers(${name})
endfunction()

# embed_file(NAME file) writes NAME.inc for a source to include: the file's text as a literal.
include_directories(${PROJECT_BINARY_DIR}/embedded)
function(embed_file name file)
  file(READ ${PROJECT_SOURCE_DIR}/${file} text)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${file})
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/embedded/${name}.inc CONTENT "R\"embedded(@text@)embedded\"\n" @ONLY)
endfunction()
