# Included at the start of llama.cpp's own project. llama-cpp-python forces on the library behind
# llama.cpp's tools, with its HTTP client, and never loads it. It is two fifths of the build.
set(LLAMA_BUILD_COMMON OFF)
