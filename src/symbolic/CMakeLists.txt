tercel_layer(symbolic SOURCES bounds.cpp constraint.cpp dim.cpp division.cpp extrema.cpp parse.cpp print.cpp)
