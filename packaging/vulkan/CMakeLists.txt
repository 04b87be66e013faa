# ggml's Vulkan back end alone. Its own recipe would compile the shaders again for each system.
cmake_minimum_required(VERSION 3.19)
project(steprail-vulkan C CXX)

set(BUILD_SHARED_LIBS ON)
set(GGML_CPU OFF)
set(CMAKE_SKIP_RPATH ON)
set(CMAKE_CXX_STANDARD 17)
# Only to link to: at run time the wheel's own ggml-base has been loaded.
add_subdirectory("${GGML}" ggml EXCLUDE_FROM_ALL)

file(GLOB host "${GGML}/src/ggml-vulkan/*.cpp")
file(GLOB shaders "${SHADERS}/*.cpp")
add_library(ggml-vulkan MODULE ${host} ${shaders})
target_include_directories(ggml-vulkan PRIVATE "${GGML}/src" "${SHADERS}" "${HEADERS}")
target_compile_definitions(ggml-vulkan PRIVATE
    GGML_BACKEND_DL GGML_BACKEND_BUILD GGML_BACKEND_SHARED ${FEATURES})
target_link_libraries(ggml-vulkan PRIVATE ggml-base "${LOADER}")
set_target_properties(ggml-vulkan PROPERTIES
    CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
if(WIN32)
    set_target_properties(ggml-vulkan PROPERTIES PREFIX "")
endif()
if(MSVC)
    target_compile_options(ggml-vulkan PRIVATE /bigobj /utf-8)
else()
    # This code only hands out the work that the shaders do.
    target_compile_options(ggml-vulkan PRIVATE -O1)
    target_compile_options(ggml-base PRIVATE -O0)
    target_link_options(ggml-vulkan PRIVATE -s)
endif()
