# shellcheck shell=bash
# A step of `./check --release`, for the releases of FFmpeg that neither Debian 12 nor a package has.

: "${root:?}" "${cache:?}" "${build:?}"

create_ffmpeg() { conda_create "$ffmpeg" "ffmpeg=$release=gpl*"; }

# Runs the tests of video on a copy of the build whose module is compiled for this release.
test_ffmpeg() (
  local release=$1 ffmpeg=$cache/ffmpeg-$1 source
  locked "$cache" make_once "$ffmpeg" create_ffmpeg
  export TERCEL_BUILD=$build/ffmpeg-$release
  rm -rf "$TERCEL_BUILD"
  mkdir -p "$TERCEL_BUILD"/{include,newer}
  ln -s "$ffmpeg"/include/lib{av,sw}* "$TERCEL_BUILD/include"
  cp --archive "$build"/{bin,lib,open} "$TERCEL_BUILD"
  ln -s ../wheels "$TERCEL_BUILD/wheels"
  # A process may load these before the module, which needs conda's newer ones. Debian's openssl crashes on them.
  ln -s "$ffmpeg"/lib/{lib{crypto,ssl}.so.3,libdav1d.so.?,libstdc++.so.6} "$ffmpeg/bin/openssl" "$TERCEL_BUILD/newer"
  for source in "$root"/src/media/ffmpeg/*.cpp; do
    [[ $source == */camera.cpp ]] || echo "#include \"$source\""
  done | c++ -std=c++20 -O1 -shared -fPIC "-DTERCEL_VERSION=\"$("$build/bin/tercel" version)\"" -I"$root"/{src,include} \
    -isystem "$TERCEL_BUILD/include" -xc++ - -xnone -o "$TERCEL_BUILD/lib/tercel/ffmpeg.so" \
    "$ffmpeg"/lib/lib{avformat,avcodec,avutil,swresample,swscale}.so "-Wl,-rpath,$ffmpeg/lib"
  # These builds have OpenSSL, so Tercel refuses the encrypted streams that the other tests of security read.
  LD_LIBRARY_PATH=$TERCEL_BUILD/newer PATH=$TERCEL_BUILD/newer:$PATH run_pytest -m "not peer and not thorough" \
    -k "not test_stream_security or with_any_ffmpeg" tests/media
)
