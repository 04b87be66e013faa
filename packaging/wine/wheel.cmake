# Included at the start of llama-cpp-python's own project, when MinGW builds its wheel.

# The library `llama` only plans the work that ggml's kernels do, and is most of the compiling.
cmake_language(DEFER CALL target_compile_options llama PRIVATE -O1)

# The wheel carries MinGW's run-time libraries, without their debugging data.
foreach(name libstdc++-6.dll libgcc_s_seh-1.dll libwinpthread-1.dll)
    execute_process(COMMAND "${CMAKE_CXX_COMPILER}" -print-file-name=${name}
        OUTPUT_VARIABLE library OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
    execute_process(COMMAND "${CMAKE_STRIP}" -o "${CMAKE_BINARY_DIR}/${name}" "${library}"
        COMMAND_ERROR_IS_FATAL ANY)
    install(FILES "${CMAKE_BINARY_DIR}/${name}" DESTINATION llama_cpp/lib)
endforeach()
