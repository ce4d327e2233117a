tercel_layer(load
  USES backends calibration cpu cuda evaluation fetch formats graph passes preprocess sparse spec tasks
  SOURCES calibrating.cpp describe.cpp held_file.cpp model.cpp network.cpp rewrites.cpp sparse_head.cpp stage.cpp)
