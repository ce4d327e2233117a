tercel_layer(keys
  USES backends evaluation output
  SOURCES arguments.cpp export_keys.cpp job_keys.cpp key_table.cpp keys.cpp training_file.cpp val_keys.cpp)
