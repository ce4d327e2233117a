# shellcheck shell=bash
# A toolchain for $arch whose programs run on Debian 11 and anything newer: GCC 12, and a sysroot with Debian 11's C
# and C++ libraries. It follows debian.sh.

: "${root:?}" "${cache:?}" "${arch:?}"
triple=$arch-linux-gnu
debian_arch=$([[ $arch == x86_64 ]] && echo amd64 || echo arm64)
sysroot=$cache/sysroot-$arch
toolchain=$sysroot/toolchain

# Debian 11's own builds are fit for these, which read no picture, video or model that a user hands us.
lettering_packages=(libpango-1.0-0 libpangoft2-1.0-0 libpango1.0-dev libglib2.0-0 libglib2.0-dev libharfbuzz0b
  libharfbuzz-dev libfreetype6 libfreetype-dev libblkid1 libbrotli1 libdatrie1
  libexpat1 libexpat1-dev libffi7 libfribidi0 libgraphite2-3 libmount1 libpcre2-8-0 libpcre3 libpng16-16 libselinux1 libthai0
  zlib1g)

# SDL needs these to build. It opens the machine's own when it first shows a window.
window_packages=(libx11-6 libx11-dev libxext6 libxext-dev)

write_program() { printf '#!/bin/sh\nexec %s "$@"\n' "${*:2}" | install -D /dev/stdin "$toolchain/$1"; }

write_compilers() {
  local libraries=("$sysroot"/{usr/lib,usr/lib/"$triple",lib/"$triple"}) folder
  # Debian's cross compiler looks in folders of its own, whatever the sysroot is, so all of them are named.
  local flags=("--sysroot=$sysroot" -nostdinc -fPIC -ffunction-sections -fdata-sections
    -isystem "$("$triple-gcc-12" -print-file-name=include)"
    -idirafter "$sysroot/usr/include/$triple" -idirafter "$sysroot/usr/include" "-B$sysroot/usr/lib/$triple"
    "-Wl,--gc-sections")
  for folder in "${libraries[@]}"; do flags+=("-L$folder" "-Wl,-rpath-link,$folder"); done
  write_program cc ccache "$triple-gcc-12" "${flags[@]}"
  write_program c++ ccache "$triple-g++-12" -isystem "$sysroot/usr/include/c++/12" \
    -isystem "$sysroot/usr/include/$triple/c++/12" "${flags[@]}"
  write_program pkg-config env "PKG_CONFIG_SYSROOT_DIR=$sysroot" PKG_CONFIG_PATH= \
    "PKG_CONFIG_LIBDIR=$sysroot/usr/lib/pkgconfig:$sysroot/usr/share/pkgconfig:$sysroot/usr/lib/$triple/pkgconfig" \
    "$(command -v pkg-config)" --static
}

write_build_files() {
  cat >"$toolchain/toolchain.cmake" <<END
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR $arch)
set(CMAKE_LIBRARY_ARCHITECTURE $triple)
set(CMAKE_C_COMPILER $toolchain/cc)
set(CMAKE_CXX_COMPILER $toolchain/c++)
set(CMAKE_STRIP /usr/bin/$triple-strip CACHE FILEPATH "")
set(PKG_CONFIG_EXECUTABLE $toolchain/pkg-config CACHE FILEPATH "")
set(CMAKE_FIND_ROOT_PATH $sysroot)
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)
END
  cat >"$toolchain/meson.ini" <<END
[binaries]
c = '$toolchain/cc'
ar = '$triple-ar'
strip = '$triple-strip'
pkgconfig = '$toolchain/pkg-config'
[host_machine]
system = 'linux'
cpu_family = '$arch'
cpu = '$arch'
endian = 'little'
END
}

create_sysroot() {
  say "making a toolchain for $arch"
  unpack_binaries "$sysroot" bullseye "$debian_arch" libc6 libc6-dev linux-libc-dev libgcc-s1 libstdc++6 \
    "${lettering_packages[@]}" "${window_packages[@]}" liblzma5 liblzma-dev libzstd1 libzstd-dev
  unpack_binaries "$sysroot" bullseye all x11proto-dev
  unpack_binaries "$sysroot" bookworm "$debian_arch" gcc-12-base libstdc++-12-dev
  unpack_binaries "$sysroot" trixie all fonts-noto-core nlohmann-json3-dev
  unpack_binaries "$sysroot" trixie "$debian_arch" libprotozero-dev

  local link
  while read -r link; do
    ln --symbolic --relative --force --no-dereference "$sysroot$(readlink "$link")" "$link"
  done < <(find "$sysroot" -type l -lname '/*')
  # These are linked as shared libraries, so what they need in turn does not have to be here.
  sed -i '/\.private:/d' "$sysroot/usr/lib/$triple"/pkgconfig/*.pc
  # The few functions that GCC 12's C++ library has and Debian 11's lacks are linked into whatever calls them.
  echo "INPUT(libstdc++.so.6 /usr/lib/gcc/$triple/12/libstdc++.a)" >"$sysroot/usr/lib/$triple/libstdc++.so"

  write_compilers
  write_build_files
}

install_toolchain() {
  local stamp
  stamp=$sysroot/$(digest "$root/packaging/toolchain.sh")
  [[ -e $stamp ]] || rm -rf "$sysroot"
  make_once "$sysroot" create_sysroot
  touch "$stamp"
}
