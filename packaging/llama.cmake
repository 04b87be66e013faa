# Included at the start of llama.cpp's own project, in pip's temporary copy of the source.

# llama-cpp-python forces on the library behind llama.cpp's tools, with its HTTP client, and never
# loads it. It is two fifths of the build.
set(LLAMA_BUILD_COMMON OFF)

# ggml offers its code for all of fourteen kinds of x86 processor or for one. Keep those named.
if(STEPRAIL_VARIANTS)
    set(recipe "${CMAKE_CURRENT_SOURCE_DIR}/ggml/src/CMakeLists.txt")
    file(READ "${recipe}" text)
    string(REPLACE " ggml_add_cpu_backend_variant(" " #ggml_add_cpu_backend_variant(" text "${text}")
    string(REPLACE "," ";" names "${STEPRAIL_VARIANTS}")
    foreach(name IN LISTS names)
        set(call "ggml_add_cpu_backend_variant(${name} ")
        string(REPLACE "#${call}" "${call}" text "${text}")
    endforeach()
    file(WRITE "${recipe}" "${text}")
endif()
