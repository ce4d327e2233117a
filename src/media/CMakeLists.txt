tercel_layer(media
  USES fetch
  SOURCES
    background.cpp display.cpp files.cpp frame.cpp frames.cpp glob.cpp list_file.cpp live_streams.cpp orientation.cpp
    picture.cpp source.cpp video_writer.cpp web_input.cpp codecs/jpeg.cpp codecs/motion_jpeg.cpp codecs/png.cpp
  LIBRARIES PkgConfig::jpeg PkgConfig::png)

tercel_module(avif SOURCES codecs/avif.cpp LIBRARIES PkgConfig::avif)
tercel_module(h264 SOURCES codecs/h264.cpp LIBRARIES PkgConfig::openh264)
tercel_module(heic SOURCES codecs/heic.cpp LIBRARIES PkgConfig::heif)
tercel_module(jpeg2000 SOURCES codecs/jpeg2000.cpp LIBRARIES PkgConfig::openjpeg)
tercel_module(tiff SOURCES codecs/tiff.cpp LIBRARIES PkgConfig::tiff)
tercel_module(webp SOURCES codecs/webp.cpp LIBRARIES PkgConfig::webp)
tercel_module(ffmpeg
  SOURCES
    ffmpeg/aac.cpp ffmpeg/avi_writer.cpp ffmpeg/block_marks.cpp ffmpeg/color_map.cpp ffmpeg/common.cpp
    ffmpeg/convert.cpp ffmpeg/decoder.cpp ffmpeg/gamut.cpp ffmpeg/log.cpp ffmpeg/mapped_field.cpp
    ffmpeg/mastering_display.cpp ffmpeg/module.cpp ffmpeg/mp4_writer.cpp ffmpeg/nal_units.cpp ffmpeg/network.cpp
    ffmpeg/output.cpp ffmpeg/reader.cpp ffmpeg/scaler.cpp ffmpeg/sound.cpp ffmpeg/still.cpp ffmpeg/stream.cpp
    ffmpeg/timeline.cpp
  LIBRARIES PkgConfig::ffmpeg)
if(TERCEL_SYSROOT)
  target_compile_definitions(tercel_module_ffmpeg PRIVATE TERCEL_PACKAGE)
endif()
tercel_module(camera SOURCES ffmpeg/camera.cpp LIBRARIES PkgConfig::avdevice)
tercel_module(display SOURCES sdl_display.cpp LIBRARIES PkgConfig::sdl)
