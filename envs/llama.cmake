# Builds only the parts of llama.cpp that Bureau uses. CMake reads this for each of its projects.
# These are plain variables, as llama-cpp-python overwrites some that are given with -D.
set(LLAVA_BUILD OFF)
set(LLAMA_BUILD_COMMON OFF)
set(GGML_RPC ON)

# The arithmetic is all in ggml. The rest is most of the code, and compiles faster at -O1.
if(PROJECT_NAME STREQUAL "llama.cpp")
    set(CMAKE_CXX_FLAGS_RELEASE "-O1 -DNDEBUG")
elseif(PROJECT_NAME STREQUAL "ggml")
    set(CMAKE_CXX_FLAGS_RELEASE "$CACHE{CMAKE_CXX_FLAGS_RELEASE}")
endif()
