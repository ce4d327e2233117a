# Lowest first: a folder can use only those before it.
set(library_layers base geometry spec fetch symbolic graph formats passes gpu backends media preprocess tasks
    sparse cuda tracking pipeline ocr)
set(front_layers evaluation output modes)

foreach(layer IN LISTS library_layers front_layers)
  add_subdirectory(${layer})
endforeach()

list(TRANSFORM library_layers PREPEND tercel_)
add_library(tercel SHARED)
add_library(Tercel::tercel ALIAS tercel)
target_link_libraries(tercel PRIVATE ${library_layers})
target_include_directories(tercel INTERFACE "${PROJECT_SOURCE_DIR}/include")
target_compile_features(tercel INTERFACE cxx_std_20)

# Drawing needs fonts, which a program that only predicts should not have to load.
list(TRANSFORM front_layers PREPEND tercel_)
add_library(tercel_front STATIC)
target_link_libraries(tercel_front PRIVATE ${front_layers} PUBLIC tercel)

add_subdirectory(cli)
