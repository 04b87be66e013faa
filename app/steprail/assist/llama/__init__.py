"""Running a GGUF with llama.cpp, which is loaded only in the model's own process."""
