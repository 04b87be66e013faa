# CMake's toolchain file for building llama.cpp for Windows with Debian's MinGW.
set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR AMD64)
set(CMAKE_C_COMPILER x86_64-w64-mingw32-gcc-posix)
set(CMAKE_CXX_COMPILER x86_64-w64-mingw32-g++-posix)
set(CMAKE_RC_COMPILER x86_64-w64-mingw32-windres)

# Windows aligns the stack to 16 bytes, and GCC would store AVX registers there as if to 32.
set(CMAKE_C_FLAGS_INIT "-D_WIN32_WINNT=0x0A00 -Wa,-muse-unaligned-vector-move")
set(CMAKE_CXX_FLAGS_INIT "${CMAKE_C_FLAGS_INIT}")

# ggml asks Windows not to park its cores. Debian 12's headers have the request only under the
# names for a process, with the same layout and values.
file(STRINGS /usr/share/mingw-w64/include/processthreadsapi.h known REGEX THREAD_POWER_THROTTLING)
if(NOT known)
    foreach(name STATE CURRENT_VERSION EXECUTION_SPEED)
        string(APPEND CMAKE_C_FLAGS_INIT
            " -DTHREAD_POWER_THROTTLING_${name}=PROCESS_POWER_THROTTLING_${name}")
    endforeach()
endif()
