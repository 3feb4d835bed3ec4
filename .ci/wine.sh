# shellcheck shell=bash disable=SC2154
# Wine for .ci/windows, which sets `work`. It lives in a Debian 13 of its own, since the Wine of
# older systems can't load the wheels that are written in Rust.

root=$work/debian
as_root=(env --default-signal=INT DEBIAN_FRONTEND=noninteractive) # Ctrl+C, in the background too
[ "$(id -u)" = 0 ] || as_root=(sudo --preserve-env "${as_root[@]}")

set_up_wine() {
  local packages="wine wine64 xvfb xauth fonts-dejavu-core iproute2 chromium"
  grep -qsx "$packages" "$work/debian-ready" && return
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" apt-get install -y -qq debootstrap debian-archive-keyring >/dev/null
  "${as_root[@]}" rm -rf --one-file-system "$root"
  "${as_root[@]}" debootstrap --variant=minbase trixie "$root" >/dev/null
  "${as_root[@]}" chroot "$root" sh -c \
    "apt-get install -y -qq --no-install-recommends $packages" >/dev/null
  # NSIS makes 32-bit programs. Wine runs them with only these files of its 32-bit build.
  "${as_root[@]}" chroot "$root" sh -ec '
    dpkg --add-architecture i386 && apt-get update -qq && cd /tmp
    apt-get download -qq libwine:i386 && dpkg -x libwine_*.deb unpacked
    cp -a unpacked/usr/lib/i386-linux-gnu/wine/i386-windows /usr/lib/x86_64-linux-gnu/wine/
    rm -r unpacked libwine_*.deb'
  echo "$packages" >"$work/debian-ready"
}

windows_path() { echo "Z:$(realpath -m "$1" | tr / '\134')"; }

# A new Wine prefix, with no network but loopback. Its mounts and processes end with the program.
as_windows_user() {
  "${as_root[@]}" root="$root" work="$work" unshare --mount --net --pid --fork --kill-child \
    bash -euc "$(declare -f enter_debian in_new_prefix lend_chromium); enter_debian \"\$@\"" - "$@"
}

enter_debian() {
  mount -t proc proc "$root/proc"
  mount -t tmpfs tmpfs "$root/tmp"
  for folder in /dev /sys "$work" "$PWD" "${PWD%/*}/shared/samples"; do
    [ -d "$folder" ] || continue
    mkdir -p "$root$folder"
    mount --bind "$folder" "$root$folder"
  done
  chroot "$root" env --ignore-environment --chdir "$PWD" PATH=/usr/sbin:/usr/bin HOME=/tmp \
    LANG=C.UTF-8 work="$work" LANESMITH_SETUP_EXE="${LANESMITH_SETUP_EXE:-}" \
    ${OMP_NUM_THREADS:+OMP_NUM_THREADS="$OMP_NUM_THREADS"} \
    xvfb-run --server-args "-screen 0 1280x800x24" \
    bash -euc "$(declare -f in_new_prefix lend_chromium); in_new_prefix \"\$@\"" - "$@"
}

in_new_prefix() {
  ip link set lo up
  export USER=$1 WINEPREFIX=/tmp/prefix WINEDEBUG=-all
  export KMP_AFFINITY=disabled # Wine lacks a NUMA call that torch's OpenMP makes
  export WINEDLLOVERRIDES="mscoree,mshtml,winemenubuilder.exe,winedbg.exe="
  export WINEPATH="Z:$work/tests/Lib/site-packages/playwright/driver" # it has Node.js
  lend_chromium
  mkdir "$WINEPREFIX" && wineserver --persistent
  wine wineboot --init >/dev/null 2>&1
  # NumPy needs functions that Wine's C library lacks. Windows 10 comes with this one.
  cp "$work/build/python/ucrtbase.dll" "$WINEPREFIX/drive_c/windows/system32/"
  # Wine's own C++ runtime would hide a build that lacks Microsoft's.
  WINEDLLOVERRIDES+=";ucrtbase=n,b;msvcp140,vcruntime140,vcruntime140_1=n"
  # Windows programs misread a file or a terminal of Linux as their input and output.
  # Wine yields the processor often, and in the session of the busy compressor it would starve.
  : | setsid --wait wine "${@:2}" > >(cat) 2>&1 &
  local program=$! code=0 first
  # If Wine's server crashes, its programs hang for ever.
  wineserver --wait &
  wait -n -p first "$program" $! || code=$?
  [ "$first" = "$program" ] || { echo "Wine's server crashed" && code=1; }
  sleep 1 # for `cat`, which a tray that a failed test has left running would keep open
  return $code
}

# Wine has no browser, so the editor's tests drive Linux's against the Windows daemon.
lend_chromium() {
  export LANESMITH_TEST_CHROMIUM=http://127.0.0.1:9222
  # As root it raises its priority, over all else in its session.
  setsid chromium --headless --remote-debugging-port=9222 --no-sandbox --disable-dev-shm-usage \
    --disable-gpu --mute-audio --hide-scrollbars --disable-background-networking \
    --disable-background-timer-throttling --disable-renderer-backgrounding >/dev/null 2>&1 &
}
