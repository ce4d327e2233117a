tercel_layer(load
  USES backends cpu cuda fetch formats graph passes preprocess sparse spec tasks
  SOURCES describe.cpp held_file.cpp model.cpp network.cpp rewrites.cpp sparse_head.cpp stage.cpp)
