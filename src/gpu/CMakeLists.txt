tercel_layer(gpu SOURCES device.cpp driver.cpp memory.cpp stream.cpp LIBRARIES ${CMAKE_DL_LIBS})
