# shellcheck shell=bash
# Builds the libraries of a package from Debian 13's sources into the sysroot, with only the parts that Tercel uses.
# It follows toolchain.sh. A library is shared if it is under the LGPL, so that users can replace it, or if it is large
# and has several users. Each recipe runs in its source folder, and installs under $staged.

: "${root:?}" "${arch:?}" "${triple:?}" "${sysroot:?}" "${toolchain:?}"
staged=$sysroot/work/staged

with_cmake() {
  cmake -S "${source_folder:-.}" -B ../build -G Ninja --toolchain "$toolchain/toolchain.cmake" \
    -DCMAKE_INSTALL_PREFIX=/usr -DCMAKE_INSTALL_LIBDIR:STRING=lib -DCMAKE_SKIP_RPATH=ON -DBUILD_SHARED_LIBS=OFF \
    -DCMAKE_BUILD_TYPE=Release -DCMAKE_{C,CXX}_FLAGS_RELEASE="-O2 -DNDEBUG" -DBUILD_TESTING=OFF "$@"
  DESTDIR=$staged cmake --build ../build --parallel "$(nproc)" --target install
}

with_meson() {
  meson setup ../build --cross-file "$toolchain/meson.ini" --prefix /usr --libdir lib --buildtype release \
    --wrap-mode nofallback "$@"
  DESTDIR=$staged ninja -C ../build -j "$(nproc)" install
}

# Some of them build a shared library whatever they are asked.
keep_static() { rm -f "$staged"/usr/lib/*.so*; }

build_zlib() {
  CC=$toolchain/cc CFLAGS=-O3 ./configure --prefix=/usr --static
  make -j "$(nproc)" install DESTDIR="$staged"
}

build_opencv() {
  local dispatch=
  [[ $arch == x86_64 ]] && dispatch=SSE4_1,AVX2
  with_cmake -DBUILD_LIST=core,imgproc,video -DCPU_DISPATCH=$dispatch -DOPENCV_ENABLE_ALLOCATOR_STATS=OFF \
    -DBUILD_{DOCS,EXAMPLES,ITT,JAVA,PERF_TESTS,TESTS,ZLIB,opencv_apps}=OFF -DCV_TRACE=OFF -DPARALLEL_ENABLE_PLUGINS=OFF \
    -DWITH_{1394,ADE,CAROTENE,EIGEN,FFMPEG,FLATBUFFERS,GSTREAMER,GTK,IPP,ITT,JASPER,JPEG,LAPACK,OBSENSOR}=OFF \
    -DWITH_{OPENCL,OPENEXR,OPENJPEG,PNG,PROTOBUF,TIFF,V4L,VA,VA_INTEL,VTK,WEBP}=OFF
}

build_openssl() {
  # With symbol versions of its own, it never mixes with another OpenSSL in the process.
  echo "my %targets = (tercel => {inherit_from => ['linux-$arch'], shlib_variant => '-tercel'});" \
    >Configurations/99-tercel.conf
  ./Configure tercel "CC=$toolchain/cc" -Os --prefix=/usr --libdir=lib \
    no-{apps,autoload-config,docs,dso,engine,legacy,module,tests,ui-console} \
    no-{aria,bf,blake2,camellia,cast,cmp,cms,comp,ct,dsa,dtls,ec2m,idea,md4,mdc2,ocb,quic,rc2,rc4,rmd160} \
    no-{seed,siphash,slh-dsa,sm2,sm3,sm4,srp,ts,whirlpool}
  make -j "$(nproc)" build_libs
  make install_dev DESTDIR="$staged"
  rm "$staged"/usr/lib/*.a
}

build_fmtlib() { with_cmake -DFMT_{DOC,TEST}=OFF; }

build_highway() { with_cmake -DHWY_ENABLE_{CONTRIB,EXAMPLES,TESTS}=OFF; }

build_yaml-cpp() { with_cmake -DYAML_CPP_BUILD_{CONTRIB,TESTS,TOOLS}=OFF; }

build_libpolyclipping() { source_folder=cpp with_cmake; }

build_libzip() {
  with_cmake -DBUILD_{DOC,EXAMPLES,OSSFUZZ,REGRESS,TOOLS}=OFF -DENABLE_{BZIP2,GNUTLS,LZMA,MBEDTLS,OPENSSL,ZSTD}=OFF
}

build_libjpeg-turbo() {
  with_cmake -DENABLE_SHARED=OFF -DWITH_TURBOJPEG=OFF -DREQUIRE_SIMD=ON -DCMAKE_POSITION_INDEPENDENT_CODE=ON
}

build_libpng1.6() { with_cmake -DPNG_{SHARED,TESTS,TOOLS}=OFF; }

build_libwebp() {
  with_cmake -DWEBP_BUILD_{ANIM_UTILS,CWEBP,DWEBP,EXTRAS,GIF2WEBP,IMG2WEBP,LIBWEBPMUX,VWEBP,WEBPINFO,WEBPMUX}=OFF
}

build_tiff() { with_cmake -Dtiff-{contrib,docs,tests,tools}=OFF -D{cxx,jbig}=OFF; }

build_openjpeg2() { with_cmake -DBUILD_CODEC=OFF; }

build_dav1d() { with_meson -Denable_{tests,tools}=false; }

# libavif's colours equal Pillow's only with this.
build_libyuv() {
  sed -i 's/=armv8-a+dotprod/=armv8.2-a+dotprod/' CMakeLists.txt # As Debian 12's assembler wants it.
  with_cmake -DCMAKE_DISABLE_FIND_PACKAGE_JPEG=ON -DCMAKE_CXX_FLAGS="-DLIBYUV_DISABLE_SVE -DLIBYUV_DISABLE_SME"
  keep_static
}

build_libavif() { with_cmake -DAVIF_{CODEC_DAV1D,LIBYUV}=SYSTEM; }

build_libde265() { with_cmake -DBUILD_SHARED_LIBS=ON -DENABLE_{DECODER,SDL}=OFF; }

build_libheif() {
  with_cmake -DBUILD_SHARED_LIBS=ON -DENABLE_PLUGIN_LOADING=OFF -DWITH_LIBDE265=ON -DCMAKE_CXX_FLAGS_RELEASE="-Os -DNDEBUG" \
    -DWITH_{AOM_DECODER,AOM_ENCODER,EXAMPLES,GDK_PIXBUF,LIBSHARPYUV,OpenH264_DECODER,X265}=OFF \
    -DCMAKE_DISABLE_FIND_PACKAGE_{Doxygen,JPEG,PNG,TIFF}=ON
}

build_openh264() {
  make -j "$(nproc)" install-static OS=linux "ARCH=$arch" "CC=$toolchain/cc" "CXX=$toolchain/c++" "AR=$triple-ar" \
    PREFIX=/usr DESTDIR="$staged"
}

build_curl() {
  with_cmake -DBUILD_SHARED_LIBS=ON -DHTTP_ONLY=ON -DCURL_USE_OPENSSL=ON -DCURL_CA_{BUNDLE,PATH}=none \
    -DCURL_LIBCURL_VERSIONED_SYMBOLS=ON -DCURL_LIBCURL_VERSIONED_SYMBOLS_PREFIX=TERCEL_ \
    -DBUILD_{CURL_EXE,EXAMPLES,LIBCURL_DOCS,MISC_DOCS}=OFF -DCURL_{BROTLI,ZSTD,USE_LIBPSL,USE_LIBSSH2}=OFF \
    -DUSE_{LIBIDN2,NGHTTP2}=OFF -DENABLE_CURL_MANUAL=OFF
}

build_libmicrohttpd() {
  ./configure "--host=$triple" "CC=$toolchain/cc" CFLAGS=-O2 --prefix=/usr \
    --disable-{bauth,curl,dauth,doc,examples,https,httpupgrade,static,tools}
  make -j "$(nproc)" install DESTDIR="$staged"
  rm "$staged"/usr/lib/*.la
}

build_srt() { with_cmake -DENABLE_{APPS,SHARED}=OFF -DUSE_ENCLIB=openssl-evp -DCMAKE_CXX_FLAGS_RELEASE="-O1 -DNDEBUG"; }

build_ffmpeg() {
  # Before release 8 it takes a trusted certificate for any host, when it is built with OpenSSL.
  sed -i 's/^    p->ssl = SSL_new(p->ctx);/&\n    if (p->ssl \&\& c->verify \&\& !SSL_set1_host(p->ssl, c->host)) { SSL_free(p->ssl); p->ssl = NULL; }/' \
    libavformat/tls_openssl.c
  grep -q SSL_set1_host libavformat/tls_openssl.c
  local parts
  mapfile -t parts < <(sed -E '/^(#|$)/d; s/^([a-z]+) +/--enable-\1=/; s/ +/,/g' "$root/packaging/ffmpeg.txt")
  ./configure --enable-cross-compile --target-os=linux "--arch=$arch" "--cross-prefix=$triple-" "--cc=$toolchain/cc" \
    "--pkg-config=$toolchain/pkg-config" --prefix=/usr --enable-{shared,pic,pthreads,version3} \
    --disable-{autodetect,avfilter,debug,doc,everything,programs,static} --enable-{libdav1d,libsrt,openssl,zlib} "${parts[@]}"
  make -j "$(nproc)" install DESTDIR="$staged"
}

# Debian 11's complains about the settings of later distributions.
build_fontconfig() { with_meson -D{cache-build,doc,nls,tests,tools}=disabled; }

build_libsdl2() {
  with_cmake -DSDL_{AUDIO,HAPTIC,HIDAPI,JOYSTICK,OPENGL,OPENGLES,POWER,SENSOR,SHARED,TEST,VULKAN}=OFF -DSDL_STATIC=ON \
    -DHAVE_XGENERICEVENT=ON # Its own test for that would need all that X11 links.
}

build_googletest() { with_cmake -DCMAKE_CXX_FLAGS_RELEASE=-O0; }

# Builds one source package, and notes its version and files as unpack_binaries does.
build_library() {
  rm -rf "$sysroot/work"
  mkdir -p "$staged"
  unpack_source "$sysroot/work/source" "$1" "$2"
  cd "$sysroot/work/source" || return
  "build_$1"
  install -D -m 644 debian/copyright "$staged/usr/share/doc/$1/copyright"
  { echo "$1 $2" && (cd "$staged" && find .); } >"$sysroot/origins/$1"
  cp --archive --remove-destination "$staged"/. "$sysroot"
  rm -rf "$sysroot/work"
}

recipe_of() {
  declare -f "build_$1"
  [[ $1 != ffmpeg ]] || cat "$root/packaging/ffmpeg.txt"
}

# A library is built again if its source or its recipe has changed, or that of one before it, which it may hold.
build_libraries() {
  local name version stamp
  stamp=$(declare -f with_cmake | digest)
  for name in zlib opencv openssl fmtlib highway yaml-cpp libpolyclipping libzip libjpeg-turbo libpng1.6 libwebp tiff \
    openjpeg2 dav1d libyuv libavif libde265 libheif openh264 curl libmicrohttpd srt fontconfig libsdl2 googletest ffmpeg; do
    version=$(newest_version trixie Sources "$name")
    stamp=$({ echo "$stamp $version" && recipe_of "$name"; } | digest)
    grep -qsx "$stamp" "$sysroot/$name.built" && continue
    say "building $name $version for $arch"
    build_library "$name" "$version" >"$sysroot/$name.log" 2>&1 &
    wait $! || fail "$name could not be built; see $sysroot/$name.log"
    echo "$stamp" >"$sysroot/$name.built"
  done
}
